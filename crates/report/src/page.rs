//! The page: what it is made of, and its template.

use askama::Template;

use crate::blocks::Block;
use crate::words::{Input, clipped, sentence};
use crate::worklist::Sheet;

/// A page in the making.
#[derive(Debug)]
pub struct Report {
    title: String,
    subject: String,
    head: Vec<(&'static str, String)>,
    pub(crate) input: Input,
    alert: Option<String>,
    pub(crate) headlines: Vec<Headline>,
    pub(crate) findings: Vec<String>,
    warnings: Vec<String>,
    sections: Vec<Section>,
}

/// One large figure at the top of the page.
#[derive(Debug)]
pub(crate) struct Headline {
    name: &'static str,
    value: String,
    detail: String,
}

#[derive(Debug)]
struct Section {
    heading: &'static str,
    blocks: Vec<Block>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    version: &'static str,
}

impl Page<'_> {
    fn worklists(&self) -> impl Iterator<Item = &Sheet> {
        let blocks = self.report.sections.iter().flat_map(|it| &it.blocks);
        blocks.filter_map(|block| match block {
            Block::Worklist(sheet) => Some(&**sheet),
            _ => None,
        })
    }

    fn has_worklist(&self) -> bool {
        self.worklists().next().is_some()
    }

    fn has_spectra(&self) -> bool {
        self.worklists().any(|sheet| sheet.scale.is_some())
    }
}

impl Report {
    /// An empty report. `subject` says, under the title, which model and data it is about.
    pub fn new(title: &str, subject: &str) -> Self {
        Self {
            title: title.to_owned(),
            subject: subject.to_owned(),
            head: Vec::new(),
            input: Input::Spectra,
            alert: None,
            headlines: Vec::new(),
            findings: Vec::new(),
            warnings: Vec::new(),
            sections: Vec::new(),
        }
    }

    /// Has what is added from now on speak of rows, and not of spectra or networks: for probabilities
    /// that someone else made.
    pub fn speak_of_rows(&mut self) {
        self.input = Input::Rows;
    }

    /// Adds a fact under the title, such as the date.
    pub fn add_to_head(&mut self, topic: &'static str, text: &str) {
        self.head.push((topic, text.to_owned()));
    }

    /// Says this before anything else.
    pub fn alert(&mut self, alert: &str) {
        self.alert = Some(sentence(alert));
    }

    /// Adds a sentence to the findings at the top.
    pub fn state(&mut self, finding: &str) {
        self.findings.push(sentence(finding));
    }

    pub(crate) fn state_first(&mut self, finding: &str) {
        self.findings.insert(0, sentence(finding));
    }

    /// Adds a warning at the top, unless it is already there.
    pub fn warn(&mut self, warning: &str) {
        // A warning may begin with a name, whose letter case must stay.
        let warning = format!("{}.", warning.trim_end_matches('.'));
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Says where the results came from: topics with their text, and every setting, if known.
    pub fn add_provenance(&mut self, facts: &[(&str, String)], settings: Option<String>) {
        let facts = facts
            .iter()
            .map(|(topic, text)| (clipped(topic), text.clone()));
        let mut blocks = vec![Block::Facts(facts.collect())];
        blocks.extend(settings.map(|settings| Block::Listing("Every setting", settings)));
        self.add_section("Provenance", blocks);
    }

    /// The whole page.
    pub fn html(&self) -> String {
        let page = Page {
            report: self,
            version: env!("CARGO_PKG_VERSION"),
        };
        page.render().expect("writing to a string cannot fail")
    }

    pub(crate) fn add_headline(&mut self, name: &'static str, value: String, detail: String) {
        self.headlines.push(Headline {
            name,
            value,
            detail,
        });
    }

    pub(crate) fn add_section(&mut self, heading: &'static str, blocks: Vec<Block>) {
        match self.sections.last_mut() {
            Some(last) if last.heading == heading => last.blocks.extend(blocks),
            _ => self.sections.push(Section { heading, blocks }),
        }
    }
}
