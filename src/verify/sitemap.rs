//! Reads the site's sitemaps. Their addresses name the published site, and are taken for the same paths on this one.

use scraper::Html;
use url::Url;

use super::crawl::{Crawl, is_broken};
use super::markup::select;

/// One `<loc>` of a sitemap, and what it is on this origin.
pub struct Listed {
    pub sitemap: Url,
    pub written: String,
    pub url: Url,
}

impl Crawl<'_> {
    pub(super) async fn sitemaps(&self) -> Vec<Listed> {
        let (mut due, mut listed) = (Vec::from_iter(self.site.url.join("/sitemap.xml")), Vec::new());
        for _ in 0..20 {
            let Some(sitemap) = due.pop() else { break };
            let Ok((_, Some((_, false, xml)))) = self.get(&sitemap).await else { continue };
            let written: Vec<String> = Html::parse_fragment(&xml)
                .select(&select("loc"))
                .map(|entry| entry.text().collect::<String>().trim().to_owned())
                .collect();
            let paths: Vec<String> = written
                .iter()
                .map(|entry| {
                    sitemap.join(entry).map_or(entry.clone(), |url| url[url::Position::BeforePath..].to_owned())
                })
                .collect();
            // A site that is published below a folder names that folder in every entry.
            let folder = paths.first().and_then(|path| Some(format!("/{}/", path.get(1..)?.split_once('/')?.0)));
            let mut folder =
                folder.filter(|folder| paths.iter().all(|path| path.starts_with(folder)) && paths.contains(folder));
            if let Some(url) = folder.as_ref().and_then(|folder| sitemap.join(folder).ok()) {
                folder = if self.get(&url).await.is_ok_and(|(status, _)| is_broken(status)) { folder } else { None };
            }
            let entry = |(written, path): (String, &String)| {
                let url = sitemap.join(&path[folder.as_ref().map_or(0, |folder| folder.len() - 1)..]).ok()?;
                (url.origin() == sitemap.origin()).then(|| Listed { sitemap: sitemap.clone(), written, url })
            };
            let entries = written.into_iter().zip(&paths).filter_map(entry);
            if xml.contains("<sitemapindex") {
                due.extend(entries.clone().map(|entry| entry.url))
            }
            listed.extend(entries);
        }
        listed
    }
}
