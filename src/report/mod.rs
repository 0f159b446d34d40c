//! Output formats. Each is a pure function from a `Report` to text.

pub mod annotations;
mod badge;
pub mod change;
mod detail;
#[cfg(test)]
mod example;
pub mod exemptions;
mod findings;
mod gates;
mod html;
pub mod json;
mod markdown;
pub mod progress;
mod regions;
mod sarif;
mod stryker;
mod survivors;
pub mod terminal;
#[cfg(test)]
mod tests;
mod words;

pub use detail::MutantDetail;
pub use findings::survivors_by_use;
pub use words::edit;

use crate::model::{Report, Result};
use crate::settings::Format;

pub fn render(format: Format, report: &Report) -> Result<String> {
    match format {
        Format::Json => json::document(report),
        Format::Html => Ok(html::render(report)),
        Format::Badge => Ok(badge::render(report)),
        Format::Markdown => Ok(markdown::render(report)),
        Format::Survivors => survivors::render(report),
        Format::Stryker => stryker::render(report),
        Format::Sarif => sarif::render(report),
    }
}
