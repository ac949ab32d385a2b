use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use simulator::{Options, Simulator, Vendor, World};

use super::print;
use crate::settings::Sources;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve the sample desk as a vendor's HTTP API on loopback, and print the settings that reach it
    Serve(ServeArguments),
    /// Fill the empty Zammad of the settings with the sample desk
    Load,
}

#[derive(clap::Args)]
pub struct ServeArguments {
    /// Whose API to speak [default: zammad]
    #[arg(long, ignore_case = true, value_parser = super::choices::sample_vendor())]
    vendor: Option<Vendor>,
    /// The port; 0 takes a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Grow the sample to this many tickets
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=200_000))]
    tickets: Option<u32>,
    /// The seed for the added tickets
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Delay each request by this many milliseconds
    #[arg(long, default_value_t = 0, value_name = "MS")]
    latency: u32,
    /// Be a Zammad that has Elasticsearch
    #[arg(long)]
    elasticsearch: bool,
}

pub async fn run(command: Command, sources: Sources, demo: Option<Vendor>) -> Result<ExitCode> {
    match command {
        Command::Serve(arguments) => serve(arguments, demo).await,
        Command::Load if demo.is_some() => anyhow::bail!("The sample desk of --demo is already filled"),
        Command::Load => super::sample_load::run(&sources).await.map(|()| ExitCode::SUCCESS),
    }
}

async fn serve(arguments: ServeArguments, demo: Option<Vendor>) -> Result<ExitCode> {
    let now = simulator::time::now();
    let world = match arguments.tickets {
        Some(tickets) => World::seeded(arguments.seed, tickets as usize, now),
        None => World::sample(now),
    };
    let mut options = Options::new(arguments.vendor.or(demo).unwrap_or(Vendor::Zammad), world);
    options.port = arguments.port;
    options.zammad.elasticsearch = arguments.elasticsearch;
    options.latency = Duration::from_millis(arguments.latency.into());
    let sample = Simulator::start(options)?;
    // Standard output is a settings file for `--env-file`.
    print(sample.env().iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("\n"))?;
    eprintln!("Serving the sample desk until Ctrl-C. Its changes are not kept.");
    super::interrupted().await;
    Ok(ExitCode::SUCCESS)
}
