//! A small S3 server on loopback, with the bad habits that the protocol allows.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use object_store::aws::AmazonS3Builder;

use super::super::{CLIENTS, client};

#[derive(Default)]
pub struct State {
    pub objects: BTreeMap<String, Vec<u8>>,
    uploads: BTreeMap<String, BTreeMap<usize, Vec<u8>>>,
    started: usize,
    /// Whether the first write to each key is stored but answered with a 500.
    pub loses_answers: bool,
    answered: BTreeSet<String>,
}

pub(crate) struct Server {
    bucket: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// Serves a new bucket, whose client has made-up keys and takes none from the environment.
    pub fn with(keys: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let bucket = format!("bucket-{}", address.port());
        let builder = AmazonS3Builder::new().with_endpoint(format!("http://{address}"));
        let builder = builder.with_access_key_id("test-key").with_secret_access_key("test-secret");
        CLIENTS.get(&bucket, || client::connect_with(builder, &bucket)).unwrap();
        let objects = keys.iter().map(|key| (key.to_string(), b"old".to_vec())).collect();
        let state = Arc::new(Mutex::new(State { objects, ..State::default() }));
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let state = Arc::clone(&shared);
                thread::spawn(move || serve(&connection, &state));
            }
        });
        Self { bucket, state }
    }

    pub fn at(&self, key: &str) -> PathBuf {
        format!("s3://{}/{key}", self.bucket).into()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn keys(&self) -> Vec<String> {
        self.state().objects.keys().cloned().collect()
    }
}

struct Request {
    method: String,
    key: String,
    query: BTreeMap<String, String>,
    is_conditional: bool,
    body: Vec<u8>,
}

fn serve(mut connection: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(connection);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut words = head.first()?.split(' ');
    let (method, target) = (words.next()?, words.next()?);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let request = Request {
        method: method.into(),
        key: unescape(path.splitn(3, '/').nth(2).unwrap_or_default()),
        query: pairs.map(|(name, value)| (name.into(), unescape(value))).collect(),
        is_conditional: header("if-none-match: ").is_some(),
        body,
    };
    let (status, body) = state.lock().unwrap().answer(request);
    let headers =
        "connection: close\r\netag: \"1\"\r\nlast-modified: Mon, 01 Jan 2024 00:00:00 GMT";
    write!(
        connection,
        "HTTP/1.1 {status} X\r\n{headers}\r\ncontent-length: {}\r\n\r\n",
        body.len()
    )
    .ok()?;
    connection.write_all(if method == "HEAD" { &[] } else { &body }).ok()
}

fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| {
        format!("{text}{}{}", u8::from_str_radix(&piece[..2], 16).unwrap() as char, &piece[2..])
    })
}

impl State {
    fn answer(
        &mut self,
        Request { method, key, query, is_conditional, body }: Request,
    ) -> (u16, Vec<u8>) {
        let xml = |inside: String| (200, format!("<Result>{inside}</Result>").into_bytes());
        let bare = |status| (status, Vec::new());
        match (&*method, query.get("uploadId")) {
            ("GET", _) if query.contains_key("list-type") => xml(self.page(&query)),
            ("GET" | "HEAD", _) => {
                self.objects.get(&key).map_or(bare(404), |body| (200, body.clone()))
            }
            ("PUT", None) if is_conditional && self.objects.contains_key(&key) => bare(412),
            ("PUT", None) => bare(self.store(key, body)),
            ("PUT", Some(id)) => {
                let number = query["partNumber"].parse().unwrap();
                self.uploads.entry(id.clone()).or_default().insert(number, body);
                bare(200)
            }
            ("POST", None) if query.contains_key("delete") => {
                let body = String::from_utf8(body).unwrap();
                let key = body.split(['<', '>']).skip_while(|word| *word != "Key").nth(1).unwrap();
                self.objects.remove(key);
                xml(format!("<Deleted><Key>{key}</Key></Deleted>"))
            }
            ("POST", None) => {
                self.started += 1;
                xml(format!("<UploadId>{}</UploadId>", self.started))
            }
            ("POST", Some(id)) => {
                let parts =
                    self.uploads.remove(id).map(|parts| parts.into_values().collect::<Vec<_>>());
                match parts.map_or(404, |parts| self.store(key, parts.concat())) {
                    200 => xml("<ETag>1</ETag>".into()),
                    status => bare(status),
                }
            }
            ("DELETE", Some(_)) => bare(204),
            _ => {
                self.objects.remove(&key);
                bare(204)
            }
        }
    }

    fn store(&mut self, key: String, body: Vec<u8>) -> u16 {
        self.objects.insert(key.clone(), body);
        if self.loses_answers && self.answered.insert(key) { 500 } else { 200 }
    }

    /// Every other page is empty, starting with the first, and the rest have one name each.
    fn page(&self, query: &BTreeMap<String, String>) -> String {
        let prefix = query.get("prefix").map_or("", String::as_str);
        let below = self.objects.keys().filter_map(|key| key.strip_prefix(prefix));
        let names: BTreeSet<_> =
            below.map(|rest| rest.split_inclusive('/').next().unwrap_or("")).collect();
        let number: usize =
            query.get("continuation-token").map_or(0, |token| token.parse().unwrap());
        let Some(name) = names.iter().nth(number / 2) else { return String::new() };
        let key = format!("{prefix}{name}");
        let escaped: String =
            key.chars().map(|character| format!("&#{};", character as u32)).collect();
        let entry = match name.ends_with('/') {
            _ if number.is_multiple_of(2) => String::new(),
            true => format!("<CommonPrefixes><Prefix>{escaped}</Prefix></CommonPrefixes>"),
            false => format!(
                "<Contents><Key>{escaped}</Key><Size>{}</Size></Contents>",
                self.objects[&key].len()
            ),
        };
        format!(
            "<IsTruncated>true</IsTruncated>{entry}<NextContinuationToken>{}</NextContinuationToken>",
            number + 1
        )
    }
}
