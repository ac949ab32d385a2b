use desk::{ErrorKind, Level};

use crate::*;

async fn names(bench: &Bench, text: &str, native: bool) -> Vec<String> {
    let page = bench.read.find_people(&call(), text, native, 20).await.unwrap();
    page.items.into_iter().map(|person| person.name).collect()
}

#[tokio::test]
async fn finds_a_person_as_people_type_them() {
    let bench = Bench::sample();
    let customer = bench.sim.world().people.get(sample::CUSTOMER).unwrap().clone();
    let digits: String = customer.phone.chars().filter(char::is_ascii_digit).collect();
    let id = person(sample::CUSTOMER).to_string();
    for typed in
        ["Imogen Hartley", "hartley, imo", &customer.email.to_uppercase(), &customer.phone, &digits, &id]
    {
        assert_eq!(names(&bench, typed, false).await, ["Imogen Hartley"], "{typed}");
    }
    assert_eq!(names(&bench, "tomas", false).await, ["Tomás Ferreira"]);

    let odd =
        world::Person { first_name: "Zoë".into(), last_name: "van O'Neil".into(), ..Default::default() };
    bench.sim.world_mut().add_person(odd);
    for typed in ["zoe", "Zoë O'Neil", "\"zoe\" oneil"] {
        assert_eq!(names(&bench, typed, false).await, ["Zoë van O'Neil"], "{typed}");
    }
}

#[tokio::test]
async fn syntax_is_passed_on_only_when_native() {
    let bench = Bench::sample();
    bench.sim.world_mut().people.get_mut(sample::AGENT).unwrap().job_title = "R&D Lead".into();
    assert_eq!(names(&bench, "job_title:'R&D Lead'", true).await, ["Tomás Ferreira"]);
    for typed in ["job_title:'R&D Lead'", "x' OR first_name:'Imogen", "?", ""] {
        assert_eq!(names(&bench, typed, false).await, Vec::<String>::new(), "{typed}");
    }
}

#[tokio::test]
async fn reads_agents_and_requesters_by_id() {
    let bench = Bench::sample();
    assert_eq!(bench.read.person(&call(), person(sample::OTHER_ADMIN)).await.unwrap().level, Level::Admin);
    let customer = bench.read.person(&call(), person(sample::CUSTOMER)).await.unwrap();
    assert_eq!(
        (customer.level, customer.company.unwrap().name),
        (Level::Customer, "Bluefinch Bakeries".into())
    );
    assert_eq!(bench.read.person(&call(), 5).await.unwrap_err().kind, ErrorKind::NotFound);
}

#[tokio::test]
async fn lists_a_departments_people_and_says_when_there_may_be_more() {
    let bench = Bench::sample();
    let members =
        || bench.sim.world().people.iter().filter(|one| one.company == Some(sample::COMPANY)).count();
    let page = bench.read.people_of(&call(), department(sample::COMPANY), 1).await.unwrap();
    assert_eq!((page.items.len(), page.total), (1, Some(members() as u64)));
    for _ in 0..150 {
        bench
            .sim
            .world_mut()
            .add_person(world::Person { company: Some(sample::COMPANY), ..Default::default() });
    }
    let page = bench.read.people_of(&call(), department(sample::COMPANY), 15).await.unwrap();
    assert!(page.total.is_none() && page.partial.is_some());
    assert_eq!(
        bench.read.people_of(&call(), department(sample::COMPANY), 500).await.unwrap().items.len(),
        members()
    );
}

#[tokio::test]
async fn a_department_that_the_form_lacks_is_found_in_one_round_trip_among_hundreds() {
    let bench = Bench::sample();
    let add = |name: String| {
        bench.sim.world_mut().companies.add(world::Company { name: name.into(), ..Default::default() })
    };
    (0..350).for_each(|number| _ = add(format!("Branch {number}")));
    bench.read.directory(&call()).await.unwrap();
    let newest = add("Zeta Roasters".into());
    bench.sim.set_latency(LATENCY);
    bench.sim.reset_log();
    let found = bench.read.find_companies(&call(), "zeta").await.unwrap();
    assert_eq!((found[0].id, bench.sim.request_count(), bench.sim.round_trips()), (department(newest), 4, 1));
}
