use super::{Budget, PlaceReport, Report, Request};

pub fn scan(request: &Request, _budget: &Budget) -> Report {
    Report {
        places: request.places.iter().map(|_| PlaceReport::default()).collect(),
        reasons: vec!["platform_unsupported".into()],
        ..Report::default()
    }
}
