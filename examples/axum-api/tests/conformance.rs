//! Each check that `wirefault.toml` asks for becomes one test.

use wirefault::{Ready, Suite};

fn main() -> std::process::ExitCode {
    let start = || {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let ready = Ready::url(format!("http://{}", listener.local_addr().unwrap()));
        runtime.spawn(axum::serve(listener, axum_api::router()).into_future());
        (ready, runtime)
    };
    Suite::http().start(start).strict().main()
}
