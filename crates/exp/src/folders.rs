//! The folders that outlast a run.

use std::path::PathBuf;

/// Where tokenised corpora are kept. It may be emptied at any time.
pub fn cache_folder() -> PathBuf {
    let from_env =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache =
        || from_env("XDG_CACHE_HOME").or(std::env::home_dir().map(|home| home.join(".cache")));
    from_env("EXP_CACHE")
        .unwrap_or_else(|| user_cache().unwrap_or(std::env::temp_dir()).join("subword-lab"))
}

/// Where named data sets are looked for and downloaded to.
pub fn data_folder() -> PathBuf {
    std::env::var_os("EXP_DATA")
        .filter(|value| !value.is_empty())
        .map_or(cache_folder().join("data"), PathBuf::from)
}
