//! The data sets that have names. A new one goes here.

mod download;
pub mod synthetic;

use std::path::PathBuf;

use crate::{Lab, Result};

/// Stands for the benchmarks that belong to the corpus.
pub const DEFAULT_BENCHMARKS: &str = "default";

pub enum Role {
    Corpus {
        benchmarks: &'static [&'static str],
        first_tokens: Option<u64>,
        label_columns: &'static [usize],
    },
    Benchmark,
}

pub enum Supply {
    Generated,
    BuiltIn(&'static [u8]),
    /// A file or folder of this name anywhere in the data folder.
    Supplied(&'static str),
    /// The same, or else at this path of the system.
    Installed(&'static str, &'static str),
    /// The same, or else downloaded.
    Download(download::Download),
}

pub struct DataSet {
    pub name: &'static str,
    pub role: Role,
    pub supply: Supply,
    pub credit: &'static str,
    pub licence: &'static str,
}

pub const ENGLISH: &[&str] = &["google", "ws353"];
const GERMAN: &[&str] = &["de-google", "gur350"];
const UNSTATED: &str = "none stated";
const WIKIPEDIA: &str = "Wikipedia contributors";

const fn corpus(
    name: &'static str,
    supply: Supply,
    benchmarks: &'static [&'static str],
    credit: &'static str,
    licence: &'static str,
) -> DataSet {
    DataSet {
        name,
        role: Role::Corpus { benchmarks, first_tokens: None, label_columns: &[] },
        supply,
        credit,
        licence,
    }
}

const fn newsgroups(name: &'static str, file: &'static str) -> DataSet {
    DataSet {
        name,
        role: Role::Corpus { benchmarks: ENGLISH, first_tokens: None, label_columns: &[1] },
        supply: Supply::Supplied(file),
        credit: "20 Newsgroups: Lang 1995; split by date by Jason Rennie",
        licence: UNSTATED,
    }
}

const fn benchmark(
    name: &'static str,
    supply: Supply,
    credit: &'static str,
    licence: &'static str,
) -> DataSet {
    DataSet { name, role: Role::Benchmark, supply, credit, licence }
}

const fn download(file: &'static str, url: &'static str, sha256: &'static str) -> Supply {
    Supply::Download(download::Download { file, url, sha256 })
}

#[rustfmt::skip]
pub static DATA_SETS: &[DataSet] = {
    use Supply::{BuiltIn, Generated, Installed, Supplied};
    &[
        corpus(synthetic::CORPUS, Generated, &synthetic::BENCHMARKS, "this project", "MIT"),
        corpus("text8", download("text8.zip", "https://mattmahoney.net/dc/text8.zip", "a6640522afe85d1963ad56c05b0ede0a0c000dddc9671758a6cc09b7a38e5232"), ENGLISH, "Wikipedia contributors; prepared by Matt Mahoney", "as Wikipedia"),
        corpus("gcide", Installed("gcide.dict.dz", "/usr/share/dictd/gcide.dict.dz"), ENGLISH, "GNU Collaborative International Dictionary of English (Debian: dict-gcide)", "GPL-2.0-or-later"),
        corpus("en-17m", Supplied("en-wiki-17m.txt.xz"), ENGLISH, WIKIPEDIA, "CC BY-SA 3.0"),
        DataSet { name: "en-5m", role: Role::Corpus { benchmarks: ENGLISH, first_tokens: Some(5_033_681), label_columns: &[] }, supply: Supplied("en-wiki-17m.txt.xz"), credit: WIKIPEDIA, licence: "CC BY-SA 3.0" },
        corpus("de-14m", Supplied("de-wiki-14m.txt.xz"), GERMAN, WIKIPEDIA, "CC BY-SA 3.0"),
        newsgroups("20news-train", "20news-train.tsv.xz"),
        newsgroups("20news-test", "20news-test.tsv.xz"),

        benchmark(synthetic::BENCHMARKS[0], Generated, "this project", "MIT"),
        benchmark(synthetic::BENCHMARKS[1], Generated, "this project", "MIT"),
        benchmark(synthetic::BENCHMARKS[2], Generated, "this project", "MIT"),
        benchmark("google", BuiltIn(include_bytes!("../../assets/questions-words.txt")), "Mikolov, Chen, Corrado, Dean 2013", "Apache-2.0"),
        benchmark("ws353", BuiltIn(include_bytes!("../../assets/wordsim353.tsv")), "Finkelstein et al. 2002", "CC BY 4.0"),
        benchmark("men", download("MEN_dataset_natural_form_full", "https://staff.fnwi.uva.nl/e.bruni/resources/MEN.tar.gz", "4596e169dd237228ca7701dde33585ca93263506ce7fca9de0f951aaab1aae36"), "Bruni, Tran, Baroni 2014", "CC BY 2.0"),
        benchmark("simlex", download("SimLex-999.txt", "https://fh295.github.io/SimLex-999.zip", "ca00ff8515a36cde32d13c2b83def23f5a167b67db93ebfcfb7dae039ba22c0b"), "Hill, Reichart, Korhonen 2015", UNSTATED),
        benchmark("rw", download("rw.txt", "https://nlp.stanford.edu/~lmthang/morphoNLM/rw.zip", "f38941b02b85cf20e9d857ab4ee06ee0dfcb1c9ce0df6c546f1134fc5e625dae"), "Luong, Socher, Manning 2013", UNSTATED),
        benchmark("card660", download("card-660/dataset.tsv", "https://pilehvar.github.io/card-660/dataset.tsv", "0cfae4d9ee596c4dd745a138f49c99e74c31a8e171bc4108b62d243607a6c1a8"), "Pilehvar et al. 2018", UNSTATED),
        benchmark("simverb", download("SimVerb-3500.txt", "https://www.aclweb.org/anthology/attachments/D16-1235.Attachment.zip", "b58f68454cf9354b94ecd8bfd778ff2cc784a25fc7dca02bc695319ad2b4157e"), "Gerz et al. 2016", UNSTATED),
        benchmark("bats", download("BATS_3.0", "https://s3.amazonaws.com/blackbirdprojects/tut_vsm/BATS_3.0.zip", "9416edbb97e1ff0cb83410684f4334184748944d13852181722c072bd742dbb6"), "Gladkova, Drozd, Matsuoka 2016", UNSTATED),
        benchmark("msr", Supplied("msr.txt"), "Mikolov, Yih, Zweig 2013", UNSTATED),
        benchmark("ws353-sim", Supplied("wordsim_similarity_goldstandard.txt"), "Agirre et al. 2009", "CC BY 4.0"),
        benchmark("ws353-rel", Supplied("wordsim_relatedness_goldstandard.txt"), "Agirre et al. 2009", "CC BY 4.0"),
        benchmark("mturk771", Supplied("MTURK-771.csv"), "Halawi et al. 2012", UNSTATED),
        benchmark("de-google", Supplied("DE-GOOGLE.txt"), "Köper, Scheible, Schulte im Walde 2015", UNSTATED),
        benchmark("schm280", Supplied("schm280.txt"), "Köper, Scheible, Schulte im Walde 2015", UNSTATED),
        benchmark("gur65", Supplied("wortpaare65.gold.pos.txt"), "Gurevych 2005", UNSTATED),
        benchmark("gur350", Supplied("wortpaare350.gold.pos.txt"), "Gurevych 2005", UNSTATED),
        benchmark("zg222", Supplied("wortpaare222.gold.pos.txt"), "Zesch, Gurevych 2006", UNSTATED),
        benchmark("de-simlex", Supplied("simlex-german.txt"), "Leviant, Reichart 2015", UNSTATED),
        benchmark("de-ws353", Supplied("wordsim353-german.txt"), "Leviant, Reichart 2015", UNSTATED),
    ]
};

pub fn find(name: &str) -> Option<&'static DataSet> {
    DATA_SETS.iter().find(|entry| entry.name == name)
}

pub fn is_name(name: &str) -> bool {
    name == DEFAULT_BENCHMARKS || find(name).is_some()
}

/// The end of a message about an unknown name.
pub fn suggestion(typed: &str) -> String {
    let likeness = |entry: &DataSet| strsim::jaro_winkler(entry.name, &typed.to_lowercase());
    let best = DATA_SETS
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|entry| likeness(entry) > 0.75);
    best.map(|entry| format!("; did you mean `{}`?", entry.name)).unwrap_or_default()
}

impl DataSet {
    /// What it is called in the data folder, unless it is part of the program.
    fn file(&self) -> Option<&'static str> {
        match &self.supply {
            Supply::Generated | Supply::BuiltIn(_) => None,
            Supply::Supplied(file) | Supply::Installed(file, _) => Some(file),
            Supply::Download(download) => Some(download.file),
        }
    }

    fn on_disk(&self, lab: &Lab) -> Option<PathBuf> {
        let file = self.file()?;
        let walk = walkdir::WalkDir::new(lab.data_folder())
            .max_depth(5)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        // Downloads in progress are in hidden folders.
        let visible = walk.filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
        let installed = if let Supply::Installed(_, path) = self.supply {
            Some(PathBuf::from(path))
        } else {
            None
        };
        visible
            .flatten()
            .map(walkdir::DirEntry::into_path)
            .find(|path| path.ends_with(file))
            .or(installed.filter(|path| path.exists()))
    }

    fn state(&self, lab: &Lab) -> String {
        match (&self.supply, self.file()) {
            (Supply::Generated, _) => "generated".into(),
            (_, None) => "built in".into(),
            _ if self.on_disk(lab).is_some() => "present".into(),
            (Supply::Download(_), _) => "downloads on first use".into(),
            (_, Some(file)) => format!("needs {file}"),
        }
    }

    /// Its path, after a download if need be.
    pub fn obtain(&self, lab: &Lab) -> Result<PathBuf> {
        if let Some(path) = self.on_disk(lab) {
            return Ok(path);
        }
        let place = lab.data_folder().join(self.file().unwrap_or(self.name));
        let remedy =
            format!("put it at {}, or set EXP_DATA to a folder that holds it", place.display());
        let Supply::Download(download) = &self.supply else {
            bail!("`{}` ({}) has no download; {remedy}", self.name, self.credit);
        };
        let remedy = format!(
            "could not download `{}`; take {} from {} and {remedy}",
            self.name, download.file, download.url
        );
        download.fetch(&download.address(), &place, lab).map_err(|error| error.within(remedy))?;
        Ok(place)
    }
}

/// A named data set, and whether it is at hand.
pub struct DataSetState {
    pub name: &'static str,
    pub kind: &'static str,
    pub state: String,
    pub licence: &'static str,
    pub credit: &'static str,
}

impl Lab {
    pub fn data_sets(&self) -> Vec<DataSetState> {
        let describe = |set: &DataSet| DataSetState {
            name: set.name,
            kind: match set.role {
                Role::Corpus { .. } => "corpus",
                Role::Benchmark => "benchmark",
            },
            state: set.state(self),
            licence: set.licence,
            credit: set.credit,
        };
        DATA_SETS.iter().map(describe).collect()
    }
}
