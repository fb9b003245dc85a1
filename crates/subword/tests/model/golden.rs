//! Pinned bytes. A change here changes users' results: raise `METHOD_VERSION` in `exp` with it.

use subword::InferSettings;

use super::*;

fn pinned_text() -> String {
    "the cat sat on the mat\nthe dog lay on the rug by the door\n".repeat(400)
}

fn pinned(architecture: Architecture, loss: Loss) -> ModelSettings {
    with(&small(), |settings| {
        settings.train.architecture = architecture;
        settings.train.loss = loss;
        settings.train.subsample = 1e-2;
        settings.train.negative_sharing = embed_core::Sharing::Window;
    })
}

fn short_hash(settings: &ModelSettings) -> String {
    train(&pinned_text(), settings).hash()[..16].to_owned()
}

#[test]
fn each_architecture_and_loss_has_the_same_bytes_on_every_machine() {
    use Architecture::{Cbow, Dbow, Dm, SkipGram};
    let found = [SkipGram, Cbow, Dbow, Dm].map(|architecture| {
        [Loss::Ns, Loss::Hs, Loss::Both].map(|loss| short_hash(&pinned(architecture, loss)))
    });
    assert_eq!(
        found,
        [
            ["3b5515ecdcb14939", "d9bc149ad2f4f75e", "c7f68a7d4fe54060"],
            ["2bb61e925cea2e51", "86c66ee40611f7a2", "4943fee1051af44c"],
            ["20aed10b69edfcf6", "98a147015d59179c", "6305664bd3f34ee2"],
            ["01e56b6c50afe7d6", "4e6dc454e3d2069b", "f60cfac9b10fe693"]
        ]
    );
}

#[test]
fn each_other_path_of_the_trainer_has_them_too() {
    let cbow = pinned(Architecture::Cbow, Loss::Ns);
    let skip_gram = pinned(Architecture::SkipGram, Loss::Ns);
    let found = [
        with(&cbow, |settings| settings.train.position_weights = true),
        with(&cbow, |settings| settings.train.cbow_gradient = embed_core::CbowGradient::Divided),
        with(&skip_gram, |settings| settings.train.negative_sharing = embed_core::Sharing::None),
        with(&skip_gram, |settings| settings.ngrams = None),
        with(&skip_gram, |settings| {
            settings.init = Some(train(&pinned_text(), &cbow).into());
            settings.locks.outputs = subword::LockFactor::new(0.5).unwrap();
        }),
    ];
    assert_eq!(
        found.each_ref().map(short_hash),
        [
            "b657ce9cad3fdc25",
            "984ae9c605aff3ec",
            "9177d947aa9eb490",
            "5a101ca5b3ead2b3",
            "093e952010bc4ea9"
        ]
    );
}

#[test]
fn inference_has_the_same_bytes_on_every_machine() {
    let found = [Architecture::Dbow, Architecture::Dm].map(|architecture| {
        let model = train(&pinned_text(), &pinned(architecture, Loss::Both));
        let inferrer = model.inferrer(&InferSettings::default()).unwrap();
        let vector = inferrer.infer(&["the dog sat by the mat on the rug"]).remove(0).unwrap();
        blake3::hash(bytemuck::cast_slice(&vector.to_vec())).to_hex()[..16].to_owned()
    });
    assert_eq!(found, ["d707018813a47050", "dc2ea34bc2308832"]);
}

#[test]
fn lanes_and_half_rows_have_them_too() {
    let skip_gram = pinned(Architecture::SkipGram, Loss::Both);
    let found = [
        with(&skip_gram, |settings| {
            (settings.train.lanes, settings.train.chunk, settings.train.lr) = (6, Some(2), 0.02)
        }),
        with(&skip_gram, |settings| settings.precision = subword::Precision::Half),
    ];
    assert_eq!(found.each_ref().map(short_hash), ["ca23a4d366a3b218", "b3d9127bca4cfca1"]);
}
