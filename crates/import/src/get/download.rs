use std::io::{self, Read};

use futures_util::TryStreamExt;
use reqwest::Url;
use stocker_net::{describe_failure, download_client};
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::error::ImportError;

pub struct Download {
    /// GitHub does not say it for an archive that it has yet to pack.
    pub length: Option<u64>,
    /// It blocks, so it must be read outside the runtime's own threads.
    pub bytes: Box<dyn Read + Send>,
}

pub async fn download(url: &Url) -> Result<Download, ImportError> {
    let host = url.host_str().unwrap_or_default();
    let refuse = |why: String| {
        ImportError::Refused(format!(
            "{why}; if you can download the archive another way, give it with --from"
        ))
    };
    let client = download_client(url).map_err(|error| refuse(error.to_string()))?;
    let reply = client.get(url.clone()).send().await;
    let reply = reply.map_err(|error| {
        refuse(format!("{host} cannot be reached: {}", describe_failure(error)))
    })?;
    if !reply.status().is_success() {
        return Err(refuse(format!("{host} answered {}", reply.status())));
    }
    let length = reply.content_length();
    let chunks = reply.bytes_stream().map_err(|error| {
        io::Error::other(format!("the download broke off: {}", describe_failure(error)))
    });
    Ok(Download { length, bytes: Box::new(SyncIoBridge::new(StreamReader::new(chunks))) })
}
