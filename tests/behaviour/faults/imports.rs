//! An import gives old tickets the newest ids, which must not hide a ticket whose answer was lost.

use serde_json::json;
use simulator::sample::{CUSTOMER, ORDINARY};
use simulator::world::Ticket;
use simulator::{Fault, FaultKind, Vendor};

use crate::harness::{Client, Desk, wait_until};

on_every_vendor!(a_new_ticket_is_found_behind_imported_ones);

fn a_new_ticket_is_found_behind_imported_ones(vendor: Vendor) {
    let desk = Desk::sample(vendor);
    let (mut client, old) = (desk.connect(), desk.ticket(ORDINARY));
    assert_ne!(old.requester, CUSTOMER);
    let email = desk.sim.world().people.get(CUSTOMER).unwrap().email.clone();
    let new = json!({"subject": "Valve", "text": "Hello", "requester": email, "group": "Repairs"});
    let (confirmed, before) = (client.previewed("create_ticket", new), desk.sim.world().tickets.len());
    desk.sim.inject(Fault::new(FaultKind::LostAnswer).on_writes());
    let call = client.send("tools/call", json!({"name": "create_ticket", "arguments": confirmed}));
    wait_until(|| desk.sim.world().tickets.len() > before);
    for _ in 0..150 {
        desk.sim.world_mut().insert_ticket(Ticket { number: 0, ..old.clone() });
    }
    assert_eq!(Client::body_of(&client.response(call)).unwrap()["outcome"], "applied");
}
