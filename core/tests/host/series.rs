//! A series through the typed calls.

use playerthree::host::*;
use playerthree::limits::Runtime;
use playerthree::series::*;

use crate::game::*;

fn request(host: &Host) -> SeriesRequest {
    let entrant = |name: &str, code: &str| {
        let source = PolicySource::new(host.manifest(), Runtime::Js, code.as_bytes(), &[]);
        Entrant::new(name, Player::Source(source.unwrap()))
    };
    let entrants = vec![
        entrant("throws", "function think() { throw new Error('no'); }"),
        entrant("holds", "const think = () => [{ kind: 'hold' }];"),
    ];
    let mut request = SeriesRequest::new(entrants, GameCount::new(3).unwrap());
    request.setting.teams = Some(vec![0, 1]);
    request.setting.max_ticks = TickLimit::new(10).unwrap();
    request
}

#[test]
fn an_entrant_that_fails_loses_on_either_kind_of_thread() {
    let host = host();
    for is_on_workers in [false, true] {
        let mut series = host.series(&request(&host)).unwrap();
        if is_on_workers {
            series.run_on_workers();
        }
        let result = series.run(Recorder::create).unwrap();
        let csv = result.to_csv(SeriesTable::HeadToHead);
        assert!(csv.contains("holds,throws,4,4,0,0"), "{csv}");
    }
}

#[test]
fn a_table_is_named_by_its_word() {
    assert_eq!(SeriesTable::read("sides"), Ok(SeriesTable::Sides));
    let error = SeriesTable::read("side").unwrap_err();
    assert!(error.message.contains("headToHead"), "{error}");
}
