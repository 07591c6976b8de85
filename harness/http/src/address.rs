//! Where a command listens that prints no ready line.

use std::net::{Ipv4Addr, TcpListener, TcpStream};

use wirefault_core::Error;
use wirefault_core::contract::Launcher;

use crate::contract::Port;

/// Tells the `launcher` the address that the contract's `port` gives.
pub fn choose_address(port: Option<&Port>, launcher: &mut Launcher) -> Result<(), Error> {
    let slot = port.and_then(Port::slot).unwrap_or("${PORT}".into());
    let url = launcher.url().map_or(format!("http://127.0.0.1:{slot}"), String::from);
    let port = match port {
        _ if !launcher.has_command() || !url.contains(&slot) => None,
        Some(Port::Fixed(port)) => Some(*port),
        Some(Port::InVariable(name)) => {
            let free =
                TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| socket.local_addr());
            let port =
                free.map_err(|error| Error::new(format!("no port is free: {error}")))?.port();
            launcher.set_variable(name, &port.to_string());
            Some(port)
        }
        None => None,
    };
    port.into_iter().for_each(|port| launcher.set_url(url.replace(&slot, &port.to_string())));
    // What wirefault starts it may write to, so it must not take another server for that one.
    let url = launcher
        .url()
        .filter(|_| launcher.has_command())
        .and_then(|url| reqwest::Url::parse(url).ok());
    let addresses = url.iter().flat_map(|url| url.socket_addrs(|| None).unwrap_or_default());
    let is_taken = |address: &_| {
        TcpStream::connect_timeout(address, std::time::Duration::from_secs(1)).is_ok()
    };
    match addresses.into_iter().find(is_taken) {
        Some(address) => Err(Error::new(format!(
            "something listens at {address} before the command has started. Stop it, or test it with --url and no command"
        ))),
        None => Ok(()),
    }
}
