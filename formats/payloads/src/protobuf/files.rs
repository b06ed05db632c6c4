//! `.proto` files and descriptor sets.

use std::collections::HashSet;
use std::path::Path;

use protox::Compiler;
use protox::file::{ChainFileResolver, File, FileResolver, GoogleFileResolver};
use protox::prost::Message;
use protox::prost_reflect::prost_types::{FileDescriptorProto, FileDescriptorSet};
use protox::prost_reflect::{DescriptorPool, MessageDescriptor};
use seqmill_core::{Error, Printable, Result};
use seqmill_schema::Type;

use super::named::Messages;

/// Protobuf's definitions, whose messages a type expression may then name.
///
/// ```
/// use seqmill_core::Limits;
/// use seqmill_payloads::Protos;
///
/// let source = "syntax = 'proto3'; message Order { int32 id = 1; string item = 2; }";
/// let protos = Protos::compile(&[("order.proto", source)])?;
/// let mut json = Vec::new();
/// protos.parse("bytes<Order>")?.write_json(b"\0\0\0\x02\x08\x07", &Limits::default(), &mut json)?;
/// assert_eq!(json, br#"{"id":7,"item":""}"#);
/// # Ok::<(), seqmill_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Protos(DescriptorPool);

impl Protos {
    /// Takes the path and the contents of each file. One whose name ends in `.proto` is source, and
    /// any other a descriptor set. All imports must be among them, apart from Google's own.
    pub fn compile(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<Self> {
        let mut parsed = Vec::new();
        for (path, contents) in files {
            let path = path.as_ref();
            parsed.extend(parse_file(path, contents.as_ref()).map_err(|e| e.in_file(path))?);
        }
        name_as_imported(&mut parsed);
        let names: Vec<_> = parsed.iter().map(|file| file.name().to_owned()).collect();
        let mut resolver = ChainFileResolver::new();
        resolver.add(Given(parsed));
        resolver.add(GoogleFileResolver::new());
        let mut compiler = Compiler::with_file_resolver(resolver);
        compiler.open_files(names).map_err(|error| match error.is_file_not_found() {
            true => described(&error).with_hint("give each file that is imported too"),
            false => described(&error),
        })?;
        Ok(Self(compiler.descriptor_pool()))
    }

    /// Parses a type expression in which a message's name, with or without its package, is a type.
    /// There, `protobuf` is the only message that no other holds.
    pub fn parse(&self, expression: &str) -> Result<Type> {
        Type::parse_with(expression, &|name| {
            if let Some(exact) = self.0.get_message_by_name(name) {
                return Some(Ok(Type::from_decoder(Messages::new(exact))));
            }
            let found: Vec<_> = match name {
                "protobuf" => self.outermost(),
                _ => self.own_messages().filter(|message| message.name() == name).collect(),
            };
            match &found[..] {
                [only] => Some(Ok(Type::from_decoder(Messages::new(only.clone())))),
                [] if name != "protobuf" => None,
                _ => {
                    let names: Vec<_> = found.iter().take(10).map(|one| one.full_name()).collect();
                    let message = format!("'{name}' may be {} messages", found.len());
                    let hint = format!("name one, as in bytes<NAME>: {}", names.join(", "));
                    Some(Err(Error::usage(message).with_hint(hint)))
                }
            }
        })
    }

    fn own_messages(&self) -> impl Iterator<Item = MessageDescriptor> {
        self.0.all_messages().filter(|message| message.package_name() != "google.protobuf")
    }

    fn outermost(&self) -> Vec<MessageDescriptor> {
        let mut held = HashSet::new();
        for message in self.own_messages() {
            let kinds = message.fields().map(|field| field.kind());
            let others =
                kinds.filter_map(|kind| kind.as_message().filter(|m| **m != message).cloned());
            held.extend(others.map(|other| other.full_name().to_owned()));
        }
        self.own_messages().filter(|message| !held.contains(message.full_name())).collect()
    }
}

/// Only the `Debug` form of these errors has the line and the column.
fn described(error: &protox::Error) -> Error {
    Error::usage(Printable::new(&format!("{error:?}")))
}

fn parse_file(path: &Path, contents: &[u8]) -> Result<Vec<FileDescriptorProto>> {
    if path.extension().is_none_or(|extension| extension != "proto") {
        return FileDescriptorSet::decode(contents).map(|set| set.file).map_err(|_| {
            Error::usage("this is no descriptor set, and its name does not end in .proto")
        });
    }
    // Comments may be in any encoding.
    let source = String::from_utf8_lossy(contents);
    let name = path.to_string_lossy().replace('\\', "/");
    let file = File::from_source(&name, source.trim_start_matches('\u{feff}'));
    Ok(vec![file.map_err(|error| described(&error))?.into()])
}

/// A file that was given as `protos/shop/item.proto` may be imported as `shop/item.proto`.
fn name_as_imported(files: &mut [FileDescriptorProto]) {
    let mut imports: Vec<_> = files.iter().flat_map(|file| file.dependency.clone()).collect();
    imports.retain(|import| files.iter().all(|file| file.name() != import));
    for file in files {
        let path = Path::new(file.name());
        let is_this =
            |import: &&String| path.ends_with(import) || Path::new(import).ends_with(path);
        if let Some(import) = imports.iter().filter(is_this).max_by_key(|import| import.len()) {
            file.name = Some(import.clone());
        }
    }
}

struct Given(Vec<FileDescriptorProto>);

impl FileResolver for Given {
    fn resolve_path(&self, path: &Path) -> Option<String> {
        path.to_str().map(str::to_owned)
    }

    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        let file = self.0.iter().find(|file| file.name() == name);
        file.map(|file| file.clone().into()).ok_or_else(|| protox::Error::file_not_found(name))
    }
}
