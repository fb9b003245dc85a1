//! What `sbatch` is given, and what its script then does with no environment.
#![cfg(unix)]

use super::*;

/// The script, and the arguments for the array and for the report job.
fn submission(lab: &Lab, options: &str) -> [String; 3] {
    let printed = lab.ok(&format!("slurm c.toml --dry-run --out '$(x)' {options}"));
    printed.split("# sbatch ").map(str::to_owned).collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn the_users_options_reach_only_the_jobs_that_they_suit() {
    let lab = Lab::new("seeds = [1, 2, 3]");
    let [script, array, report] =
        submission(&lab, "--set slurm.cpus=7 --set slurm.options=--partition=a");
    assert_says(&script, &["$(x)' --threads 7"]);
    assert_says(&array, &["--array=1-3", "--partition=a", "--mem=4G"]);
    assert_says(&report, &["afterany:ARRAY", "--partition=a", "--mem=4G"]);

    for own in [
        "--dependency=afterok:77,--array=1-77%2",
        "-d,afterok:77,-a1-77%2",
        "--dep,afterok:77,--array,1-77%2",
    ] {
        let [_, array, report] =
            submission(&lab, &format!("--set slurm.options=[{own},--mem-per-cpu=1G]"));
        assert_says(&array, &["afterok:77", "1-77%2", "--mem-per-cpu=1G"]);
        assert!(
            !report.contains(":77")
                && !report.contains("-77%")
                && report.contains("--mem-per-cpu=1G")
        );
        assert!(!array.contains("--mem=") && !report.contains("--mem="));
    }
}

#[test]
fn jobs_find_their_data_where_no_environment_is_passed_on() {
    use std::os::unix::fs::PermissionsExt;
    let lab = Lab::new("seeds = [1, 2]\neval.benchmarks = 'msr'");
    lab.write("data/msr.txt", "a b c d\n");
    // Runs each job at once, as a site with SBATCH_EXPORT=NONE would start it.
    lab.write(
        "bin/sbatch",
        "#!/bin/sh\nwhile [ \"${1#-}\" != \"$1\" ]; do shift; done\ncd /\n\
         env -i SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=2 /bin/sh \"$@\" >&2 && echo 7\n",
    );
    std::fs::set_permissions(lab.path("bin/sbatch"), std::fs::Permissions::from_mode(0o755))
        .unwrap();
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    assert_says(
        &succeeded(lab.command("slurm c.toml --out '$(x)'").env("PATH", path)),
        &["Job array 7"],
    );
    assert_eq!(lab.column("$(x)/runs.csv", "status"), ["ok", "ok"]);
}
