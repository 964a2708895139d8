//! Reads the site's sitemaps. Their addresses name the published site, and are taken for the same paths on this one.

use super::crawl::{Crawl, Listed, is_broken};

/// A sitemap's addresses, and whether they are those of further sitemaps. Search engines ignore one that is not XML.
fn read(xml: &str) -> (Vec<String>, bool) {
    let Ok(document) = roxmltree::Document::parse(xml.trim_start()) else { return (Vec::new(), false) };
    let entries = document.descendants().filter(|node| node.tag_name().name() == "loc");
    let addresses = entries.filter_map(|entry| Some(entry.text()?.trim().to_owned()));
    (addresses.collect(), document.root_element().tag_name().name() == "sitemapindex")
}

impl Crawl<'_> {
    pub(super) async fn sitemaps(&self) -> Vec<Listed> {
        let mut due = Vec::from_iter(self.site.url.join("/sitemap.xml"));
        let mut listed = Vec::new();
        for _ in 0..20 {
            let Some(sitemap) = due.pop() else { break };
            let Ok((_, Some((_, false, xml)))) = self.get(&sitemap).await else { continue };
            let (written, is_index) = read(&xml);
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
            if is_index {
                due.extend(entries.clone().map(|entry| entry.url))
            }
            listed.extend(entries);
        }
        listed
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_are_read_from_cdata_entities_and_prefixed_names() {
        let xml = "<s:urlset xmlns:s='s'><s:url><s:loc><![CDATA[/a?b&c]]></s:loc></s:url>\
                   <!-- <sitemapindex><loc>/no</loc> --><s:url><s:loc> /d?e&amp;f </s:loc></s:url></s:urlset>";
        assert_eq!(super::read(xml), (vec!["/a?b&c".to_owned(), "/d?e&f".to_owned()], false));
    }
}
