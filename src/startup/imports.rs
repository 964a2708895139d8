//! The packages of a Python web app that lists none, from what its code imports.
//!
//! Anyone may register a package under a module's name, so only those in the tables here are ever fetched.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::project::Project;
use super::python;
use crate::paths;
use crate::text::pattern;

const MAX_FILES_READ: usize = 500;
/// Modules whose package has the same name, with `-` for `_`.
const SAME_NAME: &str = "django flask fastapi starlette uvicorn jinja2 werkzeug pydantic pydantic_settings sqlalchemy \
    sqlmodel alembic aiosqlite aiofiles peewee wtforms email_validator itsdangerous passlib bcrypt requests httpx \
    markdown bleach pytz numpy pandas whitenoise dj_database_url flask_sqlalchemy flask_login flask_wtf flask_migrate \
    flask_bcrypt flask_cors flask_mail flask_session flask_restful flask_jwt_extended flask_admin flask_ckeditor \
    flask_moment crispy_bootstrap4 crispy_bootstrap5 django_extensions";
const OTHER_NAME: [(&str, &str); 16] = [
    ("PIL", "pillow"),
    ("bs4", "beautifulsoup4"),
    ("corsheaders", "django-cors-headers"),
    ("crispy_forms", "django-crispy-forms"),
    ("dateutil", "python-dateutil"),
    ("decouple", "python-decouple"),
    ("django_filters", "django-filter"),
    ("dotenv", "python-dotenv"),
    ("environ", "django-environ"),
    ("jose", "python-jose"),
    ("jwt", "pyjwt"),
    ("rest_framework", "djangorestframework"),
    ("slugify", "python-slugify"),
    ("taggit", "django-taggit"),
    ("widget_tweaks", "django-widget-tweaks"),
    ("yaml", "pyyaml"),
];
/// What a framework imports only once the app uses it.
const IMPLIED: [(&str, &str); 7] = [
    ("models.ImageField(", "pillow"),
    ("Jinja2Templates(", "jinja2"),
    ("SessionMiddleware,", "itsdangerous"),
    ("EmailStr", "email-validator"),
    (" Email(", "email-validator"),
    (" Form(", "python-multipart"),
    ("UploadFile", "python-multipart"),
];

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:from (\w+)|import ([\w., ]+))"));
/// An entry of Django's `INSTALLED_APPS` or `MIDDLEWARE`.
static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^[ \t]+['"](\w+)[\w.]*['"],"#));
static MADE_WITH_DJANGO: LazyLock<Regex> = LazyLock::new(|| pattern(r"using Django (\d{1,2})\."));

fn package_of(module: &str) -> Option<String> {
    let other = OTHER_NAME.iter().find(|(name, _)| *name == module).map(|(_, package)| (*package).to_owned());
    other.or_else(|| SAME_NAME.split_whitespace().any(|name| name == module).then(|| module.replace('_', "-")))
}

/// Empty unless the project is a web app.
pub fn packages(project: &Project) -> BTreeSet<String> {
    let mut packages = BTreeSet::new();
    if python::server(project).is_none() {
        return packages;
    }
    let is_source = |path: &&str| path.ends_with(".py") && !paths::is_support(path) && !paths::is_vendored(path);
    let files: Vec<&str> = project.paths().filter(is_source).take(MAX_FILES_READ).collect();
    let mut django = None;
    for path in &files {
        let text = project.text("", path);
        let imported = IMPORT.captures_iter(&text).flat_map(|found| found.extract::<1>().1[0].split(','));
        let mut modules: Vec<&str> = imported.filter_map(|name| name.trim().split(['.', ' ']).next()).collect();
        if text.contains("INSTALLED_APPS") {
            modules.extend(SETTING.captures_iter(&text).map(|found| found.extract::<1>().1[0]));
            django = django.or_else(|| MADE_WITH_DJANGO.captures(&text)?[1].parse::<u32>().ok());
        }
        packages.extend(modules.into_iter().filter_map(package_of));
        let implied = IMPLIED.iter().filter(|(usage, _)| text.contains(usage));
        packages.extend(implied.map(|(_, package)| (*package).to_owned()));
    }
    // A later major version drops what the app may use. Those before 4 do not run on today's Python.
    if let Some(major) = django
        && packages.remove("django")
    {
        packages.insert(format!("django<{}", major.max(4) + 1));
    }
    packages
}
