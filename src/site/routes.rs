//! Which addresses are one route, and which are the same route for another record.

use url::Url;

/// A fragment such as `#/notes` names a view, where one such as `#top` names a place in it.
pub fn hash_route(url: &Url) -> Option<&str> {
    url.fragment().filter(|fragment| fragment.starts_with(['/', '!']))
}

/// The address as it is shown, the same under all the names of one route.
pub fn name(url: &Url) -> String {
    let mut name = url.path().strip_suffix("/index.html").map_or(url.path().to_owned(), |folder| format!("{folder}/"));
    if let Some(query) = url.query().filter(|query| !query.is_empty()) {
        name += &format!("?{query}");
    }
    if let Some(route) = hash_route(url).filter(|route| !matches!(*route, "/" | "!" | "!/")) {
        name += &format!("#{route}");
    }
    name
}

fn is_id(segment: &str) -> bool {
    let is_number = !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit());
    let is_hex = segment.len() >= 12 && segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_date =
        segment.len() == 10 && segment.split('-').map(str::len).eq([4, 2, 2]) && !segment.contains(char::is_alphabetic);
    is_number || is_hex || is_date
}

fn without_ids(path: &str) -> String {
    path.split('/').map(|segment| if is_id(segment) { ":id" } else { segment }).collect::<Vec<_>>().join("/")
}

/// The route without its query, and with `:id` for each record's id.
pub fn shape(url: &Url) -> String {
    let mut plain = url.clone();
    plain.set_query(None);
    let name = name(&plain);
    without_ids(name.split('?').next().unwrap_or_default())
}

pub fn names_a_record(url: &Url) -> bool {
    shape(url).contains(":id") || url.query().is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn records_share_a_shape_and_views_do_not() {
        let shape = |path: &str| super::shape(&format!("http://localhost{path}").parse().unwrap());
        assert_eq!(shape("/user/12/edit?tab=a#top"), "/user/:id/edit");
        assert_eq!(shape("/index.html#/notes/550e8400-e29b-41d4-a716-446655440000?x=1"), "/#/notes/:id");
        assert_eq!(shape("/day/2027-01-04"), "/day/:id");
        assert_eq!([shape("/#/"), shape("/page-2.html"), shape("/facade")], ["/", "/page-2.html", "/facade"]);
    }
}
