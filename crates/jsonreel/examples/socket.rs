//! Reads NDJSON from a TCP socket, and goes on after bad lines.
//!
//! `cargo run --example socket` talks to a sender of its own on loopback, and
//! `cargo run --example socket -- HOST:PORT` to yours.

use std::io;
use std::net::SocketAddr;

use jsonreel::{Framing, Options, Stage1Pipeline};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};

const READINGS: &str = r#"{"sensor": "attic", "celsius": 21.5}
{"sensor": "cellar", "celsius": }
{"sensor": "caf\u00e9", "celsius": 19}
"#;

#[tokio::main(flavor = "current_thread")]
async fn main() -> jsonreel::Result<()> {
    let socket = match std::env::args().nth(1) {
        Some(address) => TcpStream::connect(address).await?,
        None => TcpStream::connect(start_sender().await?).await?,
    };

    let options = Options::new().framing(Framing::Lines).skip_bad_lines(true);
    let mut stream = Stage1Pipeline::with_options(socket, options.max_value_len(1 << 20));
    loop {
        match stream.next_value().await {
            Ok(Some(record)) => println!("{record}"),
            Ok(None) => return Ok(()),
            Err(error) if error.bad_line().is_some() => eprintln!("skipped: {error}"),
            Err(error) => return Err(error),
        }
    }
}

/// Sends the readings to the first client, in packets that end anywhere.
async fn start_sender() -> io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await?;
        for packet in READINGS.as_bytes().chunks(7) {
            socket.write_all(packet).await?;
            tokio::task::yield_now().await;
        }
        io::Result::Ok(())
    });
    Ok(address)
}
