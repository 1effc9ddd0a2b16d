//! `jerga serve`

use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use jerga_corpus::read::Encoding;
use jerga_serve::{Event, Limit, Settings};

use crate::flags::{OverrideFlags, Threads};
use crate::{Status, hints, progress, terminal};

/// Tag posts over HTTP, for programs, Label Studio and a browser
///
/// Ctrl-C or SIGTERM finishes the requests under way. SIGHUP, which Windows lacks, loads the model and the lists again.
#[derive(Args)]
pub(crate) struct Serve {
    /// A model made by `jerga train`, or a ready one: built-in or multilingual [default: built-in]
    #[arg(short, long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// The address to listen on; 0.0.0.0 lets other machines in
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8000)]
    port: u16,
    /// The bearer token that requests must have [default: $JERGA_TOKEN, which other users cannot see]
    #[arg(long)]
    token: Option<String>,
    /// The largest body of a request; more gets 413
    #[arg(long, value_name = "BYTES", default_value_t = 2_000_000, value_parser = clap::value_parser!(u32).range(1..))]
    max_body: u32,
    /// The most requests under way at once; more get 429
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_queue: u32,
    /// How long a request may take; more gets 503
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    threads: Threads,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.001 to 86400")
}

impl Serve {
    pub(crate) fn run(self) -> Result<Status> {
        let token = self.token.clone().or_else(|| Some(std::env::var_os("JERGA_TOKEN")?.to_string_lossy().into()));
        ensure!(
            token.as_ref().is_none_or(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())),
            "the token must be one or more ASCII letters, digits or marks, with no spaces"
        );
        let listener = TcpListener::bind((self.host.as_str(), self.port))
            .with_context(|| format!("cannot listen on {}, port {}", self.host, self.port))?;
        if token.is_none() && !listener.local_addr()?.ip().is_loopback() {
            terminal::warn("anyone who can reach this machine can use the service\nhint: set JERGA_TOKEN");
        }
        let settings = Settings {
            threads: self.threads.get(),
            max_body: Limit { value: self.max_body as usize, name: "--max-body" },
            max_queue: Limit { value: self.max_queue as usize, name: "--max-queue" },
            timeout: Limit { value: self.timeout, name: "--timeout" },
            token,
            report: Box::new(|event| match event {
                Event::Note(text) => terminal::note(text),
                Event::Warning(text) => terminal::warn(text),
            }),
            load: Box::new(move || {
                match self.overrides.predictor(self.model.as_deref(), Encoding::default(), &progress::monitor()) {
                    Ok(predictor) => Ok(predictor.into()),
                    Err(error) => Err(hints::describe(&error).into()),
                }
            }),
        };
        jerga_serve::serve(listener, settings)?;
        Ok(Status::Done)
    }
}
