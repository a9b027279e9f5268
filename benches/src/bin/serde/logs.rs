//! Access log lines of about 350 bytes.

use fastrand::Rng;

const AGENTS: [&str; 4] = [
    "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPad; CPU OS 17_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.6 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (compatible; StatusProbe/2.1; +https://example.org/probe)",
];
const WORDS: [&str; 6] = ["cart", "orders", "catalogue", "me", "recommendations", "search"];

pub fn generate(lines: usize) -> String {
    let mut rng = Rng::with_seed(5);
    (0..lines).map(|_| line(&mut rng)).collect::<Vec<_>>().join("\n")
}

fn line(rng: &mut Rng) -> String {
    let mut pick = |from: &[&'static str]| from[rng.usize(..from.len())];
    let (agent, section, page) = (pick(&AGENTS), pick(&WORDS), pick(&WORDS));
    let method = pick(&["GET", "GET", "GET", "POST", "PUT", "DELETE"]);
    let status = pick(&["200", "200", "200", "304", "404", "500"]);
    let referer =
        if rng.bool() { format!("\"https://example.org/{page}\"") } else { "null".into() };
    let [minute, second] = [(); 2].map(|()| rng.u8(..60));
    let [net, host, server] = [(); 3].map(|()| rng.u8(..));
    let (millis, id, item) = (rng.u16(..1000), rng.u64(..1 << 48), rng.u32(..1_000_000));
    let (bytes, latency, cached) = (rng.u32(..200_000), rng.f64().powi(3) * 2000.0, rng.bool());
    format!(
        "{{\"ts\":\"2026-03-09T11:{minute:02}:{second:02}.{millis:03}Z\",\
         \"request_id\":\"{id:012x}\",\"ip\":\"10.40.{net}.{host}\",\"method\":\"{method}\",\
         \"path\":\"/api/v3/{section}/{item}\",\"status\":{status},\"bytes\":{bytes},\
         \"latency_ms\":{latency:.3},\"referer\":{referer},\"user_agent\":\"{agent}\",\
         \"cached\":{cached},\"host\":\"web-{server}\"}}"
    )
}
