//! The classes `Model` and `Learner`.

use std::path::PathBuf;

use eval::Neighbour;
use exp::{Config, Lab, LoadedModel, NO_VECTOR, Queries, Reach};
use numpy::{AllowTypeChange, PyArray1, PyArray2, PyArrayLike1, PyArrayMethods};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyString};
use subword::InferSettings;

use crate::convert::{self, exception, items, word_bytes, word_text};
use crate::work::detached;

type Matrix<'py> = Bound<'py, PyArray2<f32>>;
type Nearest<'py> = Vec<(Bound<'py, PyAny>, f32)>;

/// Word vectors. Words are found as the training text was read, and else in another case.
#[pyclass(frozen, module = "subword_lab")]
pub struct Model(Queries);

impl From<LoadedModel> for Model {
    fn from(model: LoadedModel) -> Self {
        Self(Queries::new(model))
    }
}

fn no_vector(word: &[u8]) -> PyErr {
    let word = String::from_utf8_lossy(word);
    PyKeyError::new_err(format!("`{word}` {NO_VECTOR}"))
}

fn nearest(py: Python, found: Vec<Neighbour>) -> PyResult<Nearest> {
    found.into_iter().map(|near| Ok((word_text(py, &near.word)?, near.score))).collect()
}

fn slices<T: AsRef<[u8]>>(items: &[T]) -> Vec<&[u8]> {
    items.iter().map(AsRef::as_ref).collect()
}

fn config(settings: Option<&Bound<PyDict>>) -> PyResult<Config> {
    crate::config(None, &Vec::from_iter(settings.cloned()))
}

#[pymethods]
impl Model {
    /// The checksum of its file, which is the `model_hash` of runs.csv.
    #[getter]
    fn hash(&self, py: Python) -> PyResult<&str> {
        detached(py, || Ok(self.0.model().hash()))
    }

    #[getter]
    fn dim(&self) -> usize {
        self.0.model().dim()
    }

    /// A new list of the vocabulary, most frequent first.
    #[getter]
    fn words<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.0.model().words().iter().map(|word| word_text(py, word)).collect()
    }

    /// The count of each of `words` in the training text, where that is known.
    #[getter]
    fn counts<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<u64>>> {
        self.0.model().counts().map(|counts| PyArray1::from_slice(py, counts))
    }

    #[getter]
    fn has_paragraph_vectors(&self) -> bool {
        self.0.model().has_paragraph_vectors()
    }

    fn __len__(&self) -> usize {
        self.0.model().words().len()
    }

    fn __contains__(&self, word: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.0.knows(&word_bytes(word)?))
    }

    fn __getitem__<'py>(&self, word: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let spelled = word_bytes(word)?;
        Ok(PyArray1::from_slice(
            word.py(),
            &self.0.vector(&spelled).ok_or_else(|| no_vector(&spelled))?,
        ))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", **self.0.model())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let content = detached(py, || Ok(self.0.model().to_bytes()))?;
        Ok((
            py.import("subword_lab._native")?.getattr("from_bytes")?,
            (PyBytes::new(py, &content),),
        ))
    }

    /// A model never changes, so a copy is the model itself.
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Bound<PyAny>) -> Bound<'py, Self> {
        this
    }

    /// A row for each word, known or not; without any, for the whole vocabulary.
    #[pyo3(signature = (words = None))]
    fn vectors<'py>(
        &self,
        py: Python<'py>,
        words: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Matrix<'py>> {
        let Some(words) = words else {
            return Ok(PyArray2::from_array(
                py,
                &detached(py, || Ok(self.0.model().vectors()?))?.view(),
            ));
        };
        let words = items(words)?;
        let spelled = words.iter().map(word_bytes).collect::<PyResult<Vec<_>>>()?;
        let (words, matrix) =
            (slices(&spelled), PyArray2::zeros(py, [spelled.len(), self.dim()], false));
        let mut rows = matrix.readwrite();
        let rows = rows.as_slice_mut()?;
        detached(py, || Ok(self.0.vectors_into(&words, rows)))?
            .map_err(|missing| no_vector(words[missing]))?;
        Ok(matrix)
    }

    /// The nearest words to a word or to a vector, with their cosines.
    #[pyo3(signature = (word, count = 10))]
    fn most_similar<'py>(&self, word: &Bound<'py, PyAny>, count: usize) -> PyResult<Nearest<'py>> {
        let py = word.py();
        if word.is_instance_of::<PyString>() {
            return Ok(self
                .most_similar_each((word,).into_pyobject(py)?.as_any(), count)?
                .remove(0));
        }
        let vector = word.extract::<PyArrayLike1<f32, AllowTypeChange>>()?.as_array().to_vec();
        nearest(py, detached(py, || self.0.nearest_to(&vector, count))?)
    }

    /// The same for many words, which is much faster than one by one.
    #[pyo3(signature = (words, count = 10))]
    fn most_similar_each<'py>(
        &self,
        words: &Bound<'py, PyAny>,
        count: usize,
    ) -> PyResult<Vec<Nearest<'py>>> {
        let (py, words) = (words.py(), items(words)?);
        let spelled = words.iter().map(word_bytes).collect::<PyResult<Vec<_>>>()?;
        let found = detached(py, || self.0.neighbours(&slices(&spelled), count))?;
        found
            .into_iter()
            .zip(&spelled)
            .map(|(found, word)| nearest(py, found.ok_or_else(|| no_vector(word))?))
            .collect()
    }

    /// `a` is to `b` as `c` is to what?
    #[pyo3(signature = (a, b, c, count = 10))]
    fn analogy<'py>(
        &self,
        py: Python<'py>,
        a: &str,
        b: &str,
        c: &str,
        count: usize,
    ) -> PyResult<Nearest<'py>> {
        let question = [a, b, c].map(str::as_bytes);
        let found = detached(py, || self.0.analogy(question, count))?;
        let missing = || question.into_iter().find(|word| self.0.vector(word).is_none());
        nearest(py, found.ok_or_else(|| no_vector(missing().unwrap_or_default()))?)
    }

    /// For each text, the mean of its words' unit vectors; zeros if it has none.
    fn sentence_vectors<'py>(&self, texts: &Bound<'py, PyAny>) -> PyResult<Matrix<'py>> {
        let (py, texts) = (texts.py(), convert::texts(texts)?);
        Ok(PyArray2::from_owned_array(
            py,
            detached(py, || self.0.sentence_vectors(&slices(&texts)))?,
        ))
    }

    /// For each text, its paragraph vector; zeros if it has no known word.
    #[pyo3(signature = (texts, *, passes = None, lr = None, min_lr = None, seed = None))]
    fn infer<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        passes: Option<usize>,
        lr: Option<f64>,
        min_lr: Option<f64>,
        seed: Option<u64>,
    ) -> PyResult<Matrix<'py>> {
        let (py, texts) = (texts.py(), convert::texts(texts)?);
        let settings = InferSettings { passes, lr, min_lr, seed, exact_case: false };
        Ok(PyArray2::from_owned_array(
            py,
            detached(py, || self.0.infer(&slices(&texts), &settings))?,
        ))
    }

    /// The labels of the training documents, and their vectors.
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Matrix<'py>)> {
        let (labels, vectors) = detached(py, || Ok(self.0.model().labels()?))?;
        Ok((labels.to_vec(), PyArray2::from_array(py, &vectors.view())))
    }

    /// The rows of `exp subwords`, as dicts.
    fn units<'py>(&self, py: Python<'py>, word: &str) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let describe = |row: exp::tables::UnitRow| {
            let fields =
                [("unit", row.unit), ("collides_with", row.collides_with)].into_py_dict(py)?;
            fields.set_item("turn", row.turn.map(|turn| turn.0))?;
            fields.set_item("words", row.words)?;
            fields.set_item("collisions", row.collisions)?;
            Ok(fields)
        };
        detached(py, || exp::unit_table(self.0.model(), word))?.into_iter().map(describe).collect()
    }

    /// The rows of `exp eval --csv`, as dicts. `settings` are keys of `[eval]`.
    #[pyo3(signature = (benchmarks, settings = None))]
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        benchmarks: Vec<PathBuf>,
        settings: Option<&Bound<PyDict>>,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let (config, names) = (
            config(settings)?,
            Vec::from_iter(benchmarks.iter().map(|name| name.to_string_lossy().into())),
        );
        let scores = || {
            Ok(Lab::default()
                .scorer(&config, Reach::Benchmarks)?
                .answer(self.0.model(), &names)?
                .scores())
        };
        let describe = |score: eval::Score| {
            let fields = [
                ("benchmark", score.benchmark),
                ("section", score.section),
                ("metric", score.metric),
            ]
            .into_py_dict(py)?;
            let numbers =
                [("value", score.value), ("ci_low", score.ci_low), ("ci_high", score.ci_high)];
            fields.update(numbers.into_py_dict(py)?.as_mapping())?;
            let counts = [
                ("answered", score.answered),
                ("in_vocab", score.in_vocab),
                ("total", score.total),
            ];
            fields.update(counts.into_py_dict(py)?.as_mapping())?;
            Ok(fields)
        };
        detached(py, scores)?.into_iter().map(describe).collect()
    }

    /// Writes our own file, which holds the whole model.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        detached(py, || exp::export(self.0.model(), &path, Some(exp::Format::Model)).map(drop))
    }

    /// As `exp export`. Returns the files written.
    #[pyo3(signature = (path, format = None))]
    fn export(&self, py: Python, path: PathBuf, format: Option<&str>) -> PyResult<Vec<PathBuf>> {
        let format = format.map(|name| toml::Value::from(name).try_into()).transpose();
        let format = format.map_err(|error| exception(error.into()))?;
        detached(py, || exp::export(self.0.model(), &path, format))
    }

    /// A model whose file takes at most this size.
    fn compress(&self, py: Python, megabytes: f64) -> PyResult<Self> {
        detached(py, || self.0.model().compress(megabytes)).map(Self::from)
    }

    /// The vocabulary's vectors as gensim's `KeyedVectors`.
    fn to_gensim<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("subword_lab._gensim")?.call_method1("keyed_vectors", (this,))
    }
}

/// Trains a copy of a model on your own batches, at your own rates. `settings` are `seeds` and
/// keys of `[model]`, `[train]` and `[locks]`.
#[pyclass(module = "subword_lab")]
pub struct Learner(subword::Learner);

#[pymethods]
impl Learner {
    #[new]
    #[pyo3(signature = (model, settings = None))]
    fn new(py: Python, model: &Model, settings: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let config = config(settings)?;
        detached(py, || Lab::default().learner(model.0.model(), &config)).map(Self)
    }

    /// Returns how many words were trained, which leaves out the unknown and the subsampled ones.
    fn train(&mut self, sentences: &Bound<PyAny>, rate: f64) -> PyResult<usize> {
        let texts = convert::texts(sentences)?;
        detached(sentences.py(), || Ok(self.0.train_texts(&texts, rate)?))
    }

    /// The model as it is now, which later batches leave as it is.
    fn model(&self) -> Model {
        LoadedModel::from(self.0.model().clone()).into()
    }
}
