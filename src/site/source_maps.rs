//! Turns places in the scripts that a site serves into places in the files that they were made from.

use std::collections::HashMap;

use base64::Engine;
use sourcemap::DecodedMap;
use url::Url;

use super::crawl::Crawl;
use super::sources::Place;
use crate::browser::Frame;

#[derive(Default)]
pub struct SourceMaps(HashMap<Url, Option<DecodedMap>>);

async fn fetch(crawl: &Crawl<'_>, script: &Url) -> Option<DecodedMap> {
    let source = crawl.bytes(script).await?;
    let reference = sourcemap::locate_sourcemap_reference_slice(&source).ok()??;
    let map = match reference.get_url().strip_prefix("data:") {
        Some(inline) => base64::prelude::BASE64_STANDARD.decode(inline.split_once("base64,")?.1).ok()?,
        None => crawl.bytes(&script.join(reference.get_url()).ok()?).await?,
    };
    sourcemap::decode_slice(&map).ok()
}

impl SourceMaps {
    /// A script without a map is taken to be served as it was written.
    pub async fn place(&mut self, crawl: &Crawl<'_>, frame: &Frame) -> Option<Place> {
        if !self.0.contains_key(&frame.url) {
            self.0.insert(frame.url.clone(), fetch(crawl, &frame.url).await);
        }
        let Some(map) = self.0.get(&frame.url)? else {
            return Some(Place::Served(frame.url.clone(), frame.line + 1));
        };
        let token = map.lookup_token(frame.line, frame.column)?;
        let source = frame.url.join(token.get_source()?).ok()?;
        let path = percent_encoding::percent_decode_str(source.path()).decode_utf8_lossy();
        Some(Place::Named(path.into_owned(), token.get_src_line() + 1))
    }
}
