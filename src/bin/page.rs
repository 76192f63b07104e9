//! The page.

fn main() {
    fairscope::web::start_page();
}
