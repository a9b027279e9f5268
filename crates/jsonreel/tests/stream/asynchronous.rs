//! The async reader: cancellation, failing sources, fairness and real sockets.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use futures_core::Stream;
use futures_util::{StreamExt, stream};
use jsonreel::{ByteStream, FuturesIo, Result, Stage1Pipeline};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::{brief, lines, multiple, show_event, show_value};

/// Is pending before each byte, and ends in an error if it `fails`.
struct Hesitant<'a> {
    rest: &'a [u8],
    fails: bool,
    is_pending: bool,
}

impl futures_io::AsyncRead for Hesitant<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        space: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        self.is_pending = !self.is_pending;
        if self.is_pending {
            cx.waker().wake_by_ref();
            Poll::Pending
        } else if self.rest.is_empty() && self.fails {
            Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()))
        } else {
            Poll::Ready(io::Read::read(&mut self.rest, &mut space[..1]))
        }
    }
}

type Pipeline<'a> = Stage1Pipeline<FuturesIo<Hesitant<'a>>>;

fn hesitant(rest: &[u8], fails: bool) -> Pipeline<'_> {
    Stage1Pipeline::with_options(FuturesIo(Hesitant { rest, fails, is_pending: false }), multiple())
}

const INPUT: &str = concat!(
    "\u{FEFF}",
    r#"{"skip": [1, {"é": "\n"}], "to": {"x": "\ud834\udd1e", "list": [10, [2.5], "€", true, {}],"#,
    r#" "key": {"a": null}}} 70 [3]"#
);

/// What each call of [`script`] returns.
const RESULTS: [&str; 11] = [
    "sought",
    "[",
    "I64(10)",
    "skipped",
    "\"€\"true",
    "an object",
    "{ }",
    "",
    "key { \"a\": null }",
    "}",
    "finished",
];

/// Makes one call of a script that uses every kind.
async fn script(stream: &mut Pipeline<'_>, step: usize) -> Result<String> {
    let shown = match step {
        0 => stream.seek("/to/list").await.map(|()| Some("sought".into()))?,
        1 | 9 => stream.next_event().await?.map(show_event),
        2 | 6 | 7 => stream.next_value().await?.map(show_value),
        3 => stream.skip_value().await?.map(|()| "skipped".into()),
        4 => stream.next_values(8).await?.map(|run| run.map(show_value).collect()),
        5 => stream.peek().await?.map(|kind| kind.to_string()),
        8 => stream.next_member().await?.map(|(key, v)| format!("{key} {}", show_value(v))),
        _ => stream.finish().await.map(|()| Some("finished".into()))?,
    };
    Ok(shown.unwrap_or_default())
}

/// Runs the script, dropping the future at each pending point that `cancels` picks by number.
/// Returns the results up to the first error, and the count of pending points.
fn run(mut stream: Pipeline, cancels: impl Fn(usize) -> bool) -> (Vec<String>, usize) {
    let cx = &mut Context::from_waker(Waker::noop());
    let (mut results, mut pending) = (Vec::new(), 0);
    while results.len() < RESULTS.len() {
        let mut call = pin!(script(&mut stream, results.len()));
        let result = loop {
            match call.as_mut().poll(cx) {
                Poll::Ready(result) => break Some(result),
                Poll::Pending => pending += 1,
            }
            if cancels(pending) {
                break None;
            }
        };
        results.extend(result.map(|result| result.unwrap_or_else(|error| brief(&error))));
    }
    (results, pending)
}

#[test]
fn dropping_a_future_at_any_pending_point_loses_nothing() {
    let (results, points) = run(hesitant(INPUT.as_bytes(), false), |_| true);
    assert_eq!(results, RESULTS);
    assert!(points > INPUT.len());
    for point in 0..=points {
        assert_eq!(run(hesitant(INPUT.as_bytes(), false), |at| at == point).0, RESULTS);
    }
}

#[test]
fn a_source_may_fail_at_any_byte() {
    let mut delivered_before = 0;
    for len in 0..=INPUT.len() {
        let (results, _) = run(hesitant(&INPUT.as_bytes()[..len], true), |at| at % 3 == 0);
        let failure = format!("Io at {len}");
        let delivered = results.iter().position(|result| *result == failure).unwrap();
        assert!(results[delivered..].iter().all(|result| *result == failure));
        // A fault ends a run of values early.
        let is_right = |(got, want): (&String, &str)| got == want || got == "\"€\"";
        assert!(results[..delivered].iter().zip(RESULTS).all(is_right), "{results:?}");
        assert!(delivered >= delivered_before);
        delivered_before = delivered;
    }
    assert_eq!(delivered_before, RESULTS.len() - 1);
}

#[tokio::test]
async fn a_stream_of_documents_ends_after_its_error() {
    let mut documents = hesitant(b"[1] {\"a\": 2} [", false).into_documents();
    let mut seen = Vec::new();
    while let Some(item) = poll_fn(|cx| Pin::new(&mut documents).poll_next(cx)).await {
        seen.push(item.map_or_else(|error| brief(&error), |doc| doc.root().source().into()));
    }
    assert_eq!(seen, ["[1]", "{\"a\": 2}", "UnexpectedEnd at 14"]);
}

#[tokio::test]
async fn futures_can_move_between_threads() {
    let counted = tokio::spawn(async {
        let mut stream = hesitant(INPUT.as_bytes(), false);
        assert_eq!(script(&mut stream, 0).await?, RESULTS[0]);
        stream.next_event().await?;
        let mut count = 0;
        let visit = |_: jsonreel::Cursor| -> Result<()> {
            count += 1;
            Ok(())
        };
        stream.each_value(visit).await.map(|()| count)
    });
    assert_eq!(counted.await.unwrap().unwrap(), 5);
}

#[tokio::test]
async fn a_source_that_is_always_ready_lets_other_tasks_run() {
    let input = " ".repeat(2 << 20) + "1";
    let has_run = Arc::new(AtomicBool::new(false));
    let flag = has_run.clone();
    tokio::spawn(async move { flag.store(true, Ordering::Relaxed) });
    Stage1Pipeline::from_futures_io(input.as_bytes()).finish().await.unwrap();
    assert!(has_run.load(Ordering::Relaxed));
}

#[tokio::test]
async fn requests_and_responses_share_one_socket() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let socket = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let server = tokio::spawn(async move {
        let mut requests = Stage1Pipeline::with_options(listener.accept().await?.0, multiple());
        while let Some(request) = requests.next_value().await? {
            let reply = format!("{}\n", 2 * request.get("double")?.as_u32()?);
            requests.get_mut().write_all(reply.as_bytes()).await?;
        }
        Result::<()>::Ok(())
    });

    let mut replies = Stage1Pipeline::with_options(socket, lines());
    for number in 0..20 {
        // Nothing follows the closing brace until the reply has come.
        let request = format!("{{\"double\": {number}}}");
        replies.get_mut().write_all(request.as_bytes()).await.unwrap();
        assert_eq!(replies.next_value().await.unwrap().unwrap().as_u32().unwrap(), 2 * number);
    }
    let mut socket = replies.into_inner();
    socket.shutdown().await.unwrap();
    assert_eq!(socket.read(&mut [0]).await.unwrap(), 0);
    server.await.unwrap().unwrap();
}

#[test]
fn dropping_the_future_of_a_string_portion_loses_nothing() {
    let cx = &mut Context::from_waker(Waker::noop());
    let mut stream = hesitant(r#""é\ud834\udd1e\n" "next""#.as_bytes(), false);
    let mut portions = Vec::new();
    loop {
        match pin!(stream.next_string_portion()).poll(cx).map(Result::unwrap) {
            Poll::Ready(Some(portion)) => portions.push(portion.text().to_owned()),
            Poll::Ready(None) => break,
            Poll::Pending => {}
        }
    }
    assert_eq!(portions, ["é", "𝄞", "\n"]);
}

#[tokio::test]
async fn a_stream_of_bytes_may_be_cut_anywhere_and_have_empty_items() {
    let input = Bytes::from(format!("[\"é\", \"{}\"]", "x".repeat(300_000)));
    for at in 0..10 {
        let items = [Bytes::new(), input.slice(..at), Bytes::new(), input.slice(at..)];
        // An async block makes a stream that is not `Unpin`.
        let body = stream::iter(items).then(|item| async { io::Result::Ok(item) });
        let mut pipeline = Stage1Pipeline::from_stream(body);
        let read = tokio::spawn(async move {
            pipeline.enter_array().await?;
            assert_eq!(pipeline.next_value().await?.unwrap().as_str()?, "é");
            assert_eq!(pipeline.next_value().await?.unwrap().as_str()?.len(), 300_000);
            pipeline.finish().await
        });
        read.await.unwrap().unwrap();
    }
}

#[tokio::test]
async fn an_error_of_a_stream_of_bytes_is_never_a_clean_end() {
    async fn error_after_a_line<E>(cause: E) -> io::Error
    where
        E: std::error::Error + Send + Sync + 'static,
    {
        let body = ByteStream::new(stream::iter([Ok("1\n2"), Err(cause)]));
        let mut documents = Stage1Pipeline::with_options(body, lines()).into_documents();
        assert_eq!(documents.next().await.unwrap().unwrap().to_string(), "1");
        documents.next().await.unwrap().unwrap_err().into()
    }
    let reset = error_after_a_line(io::Error::from(io::ErrorKind::ConnectionReset)).await;
    assert_eq!(reset.kind(), io::ErrorKind::ConnectionReset);
    let interrupted = error_after_a_line(io::Error::from(io::ErrorKind::Interrupted)).await;
    assert_eq!(interrupted.to_string(), io::ErrorKind::Interrupted.to_string());
    assert!(error_after_a_line(std::fmt::Error).await.downcast::<std::fmt::Error>().is_ok());
}

#[test]
fn endless_empty_items_let_other_tasks_run() {
    let mut pipeline = Stage1Pipeline::from_stream(stream::repeat_with(|| io::Result::Ok("")));
    assert!(pin!(pipeline.finish()).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}
