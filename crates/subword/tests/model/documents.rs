use subword::{InferSettings, LockFactor};

use super::*;

fn document_variants() -> impl Iterator<Item = ModelSettings> {
    variants().into_iter().filter(|settings| settings.train.architecture.has_documents())
}

#[test]
fn inference_is_a_pure_function_of_model_text_and_seed() {
    let (text, folder) = (text(100, LETTERS, 1), tempfile::tempdir().unwrap());
    let [a, b] = [0, 1].map(|line| text.lines().nth(line).unwrap());
    for settings in document_variants() {
        let model = train(&text, &settings);
        let infer = |model: &Model, texts: &[&str], settings: InferSettings| {
            model.inferrer(&settings).unwrap().infer(texts)
        };
        let together = infer(&model, &[a, b, "unknown words", a], InferSettings::default());
        assert!(together[0] == together[3] && together[0] != together[1] && together[2].is_none());
        model.save(&folder.path().join("model")).unwrap();
        let opened = Model::open(&folder.path().join("model")).unwrap();
        assert_eq!(infer(&opened, &[b], InferSettings::default())[0], together[1]);
        assert_eq!(opened.labels().unwrap().1.view(), model.labels().unwrap().1.view());
        let none = InferSettings::default;
        for changed in [
            InferSettings { seed: Some(2), ..none() },
            InferSettings { passes: Some(3), ..none() },
            InferSettings { lr: Some(0.1), ..none() },
            InferSettings { min_lr: Some(0.01), ..none() },
        ] {
            assert_ne!(infer(&model, &[b], changed)[0], together[1]);
        }
    }
}

#[test]
fn a_training_text_is_inferred_near_its_own_vector() {
    let text = text(60, LETTERS, 1);
    for settings in document_variants() {
        let settings = with(&settings, |settings| (settings.train.epochs, settings.dim) = (60, 32));
        let adapted = with(&settings, |adapted| {
            adapted.init = Some(train(&super::text(60, LETTERS, 2), &settings).into())
        });
        for model in [train(&text, &settings), train(&text, &adapted)] {
            let (_, trained) = model.labels().unwrap();
            let inferred = model
                .inferrer(&InferSettings::default())
                .unwrap()
                .infer(&text.lines().collect::<Vec<_>>());
            let closeness = |text: usize, label: usize| {
                inferred[text].as_ref().unwrap().dot(&trained.view().row(label))
                    / trained.view().row(label).dot(&trained.view().row(label)).sqrt()
            };
            let n_found = (0..60)
                .filter(|&text| {
                    (0..60).all(|label| closeness(text, label) <= closeness(text, text))
                })
                .count();
            assert!(n_found > 30, "{n_found} of 60 with {settings:?}");
        }
    }
}

#[test]
fn words_and_labels_freeze_apart() {
    let text = text(50, LETTERS, 1);
    for settings in document_variants() {
        let settings = with(&settings, |settings| {
            (settings.train.train_words, settings.locks.listed) =
                (false, vec![("label:2".into(), LockFactor::FROZEN)])
        });
        let [start, trained] = [0, 2].map(|epochs| {
            train(&text, &with(&settings, |settings| settings.train.epochs = epochs))
        });
        assert!(start.words().iter().all(|word| gap([&start, &trained], word) == 0.0));
        let [before, after] = [&start, &trained].map(|model| model.labels().unwrap().1);
        assert!((0..50).all(|label| (before.row(label) == after.row(label)) == (label == 1)));
    }
}
