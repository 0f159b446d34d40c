//! A thin virtual environment over the user's, whose every process loads the copy.
//!
//! `PYTHONPATH` brings the redirection to the tests, but a child process that starts with a cleared
//! environment would load the user's files through their editable install.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::interpreter::Interpreter;
use super::programs;
use crate::lang::python::literal;

/// What packages install beside `bin`, and their programs look for from there.
const DATA_FOLDERS: [&str; 4] = ["etc", "include", "libexec", "share"];

/// Makes `folder` such an environment. `start_up` holds the module that redirects.
pub fn create(folder: &Path, python: &Interpreter, start_up: &Path) -> io::Result<()> {
    let (bin, site_packages) = (folder.join("bin"), folder.join(&python.venv_site_packages));
    for folder in [&bin, &site_packages] {
        fs::create_dir_all(folder)?;
    }
    let home = python.base_executable.parent().unwrap_or(Path::new("/"));
    let config = format!(
        "home = {}\ninclude-system-site-packages = false\n",
        home.display()
    );
    fs::write(folder.join("pyvenv.cfg"), config)?;
    let sites = literal::list(
        python
            .site_folders
            .iter()
            .map(|site| site.to_string_lossy()),
    );
    let start_up = literal::string(&start_up.to_string_lossy());
    let start_up = format!(
        "import site, sys; list(map(site.addsitedir, {sites})); \
         sys.path.insert(0, {start_up}); import _fang_redirect; sys.path.remove({start_up})\n"
    );
    fs::write(site_packages.join("fang.pth"), start_up)?;

    let users_bin = python.executable.parent().unwrap_or(Path::new("/"));
    for name in DATA_FOLDERS {
        let data = users_bin.with_file_name(name);
        if data.exists() {
            symlink(data, folder.join(name))?;
        }
    }
    programs::mirror(python, users_bin, &bin)
}
