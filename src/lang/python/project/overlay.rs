//! A thin virtual environment over the user's, whose every process loads the copy.
//!
//! `PYTHONPATH` brings the redirection to the tests, but a child process that starts with a cleared
//! environment would load the user's files through their editable install.

use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::interpreter::Interpreter;
use crate::lang::python::literal;

/// Larger files in `bin` are programs, not the scripts that installers write.
const LARGEST_SCRIPT: u64 = 16 << 10;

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

    let [major, minor, _] = python.version;
    for name in [
        "python".to_owned(),
        format!("python{major}"),
        format!("python{major}.{minor}"),
    ] {
        symlink(&python.base_executable, bin.join(name))?;
    }
    let users_bin = python.executable.parent().unwrap_or(Path::new("/"));
    let users_python = format!("#!{}/python", users_bin.display());
    for found in fs::read_dir(users_bin)?.flatten() {
        let is_small = found
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() <= LARGEST_SCRIPT);
        let text = is_small
            .then(|| fs::read_to_string(found.path()).ok())
            .flatten();
        let script = text
            .as_deref()
            .and_then(|text| text.strip_prefix(&users_python));
        if let Some((_, body)) = script.and_then(|script| script.split_once('\n')) {
            let path = bin.join(found.file_name());
            // `create_new` never writes through one of the links made above.
            let mut file = fs::File::create_new(&path)?;
            io::Write::write_all(
                &mut file,
                format!("#!{}/python\n{body}", bin.display()).as_bytes(),
            )?;
            file.set_permissions(fs::Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}
