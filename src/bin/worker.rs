//! The worker that reads a log and answers the page.

fn main() {
    fairscope::web::start_worker();
}
