//! The opcodes of protocols 0 to 5, as Python's `pickletools` describes them.

use std::collections::HashMap;

use seqmill_core::{Error, Result};
use seqmill_schema::extension::{Number, unknown};
use seqmill_schema::{Input, Scalar};

use super::memo::Memo;
use super::{calls, literal};
use crate::graph::{Graph, Holds, Id, Node};

const STOP: u8 = b'.';
/// What an opcode may add to the stack, the marks or the memo.
const OPCODE_SIZE: usize = 8;

#[derive(Default)]
struct Machine<'a> {
    graph: Graph<'a>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: Memo,
    /// Where the items or entries go that are added to an object of some class.
    added: HashMap<(Id, Holds), Id>,
}

/// Takes one pickle.
pub(super) fn run<'a>(input: &mut Input<'a>) -> Result<(Graph<'a>, Id)> {
    let mut machine = Machine { graph: Graph::new(input.bytes), ..Machine::default() };
    loop {
        input.expand(OPCODE_SIZE)?;
        let opcode = input.byte()?;
        if opcode == STOP {
            return machine.pop().map(|root| (machine.graph, root));
        }
        let made = match constant(opcode, input)? {
            Some(node) => Some(node),
            None => machine.step(opcode, input)?,
        };
        if let Some(node) = made {
            machine.stack.push(machine.graph.add(node, input)?);
        }
    }
}

/// The value of an opcode that needs nothing from the stack.
fn constant<'a>(opcode: u8, input: &mut Input<'a>) -> Result<Option<Node<'a>>> {
    let value = match opcode {
        b'N' => Scalar::Null,
        0x88 | 0x89 => Scalar::Boolean(opcode == 0x88),
        b'K' => Scalar::Integer(input.byte()?.into()),
        b'M' => Scalar::Integer(u16::from_le_bytes(input.array()?).into()),
        b'J' => Scalar::Integer(i32::from_le_bytes(input.array()?).into()),
        b'G' => Scalar::Double(input.double()?),
        0x8c | b'U' => Scalar::Text(sized(1, input)?),
        b'X' | b'T' => Scalar::Text(sized(4, input)?),
        0x8d => Scalar::Text(sized(8, input)?),
        b'C' => Scalar::Bytes(sized(1, input)?),
        b'B' => Scalar::Bytes(sized(4, input)?),
        0x8e | 0x96 => Scalar::Bytes(sized(8, input)?),
        0x8a | 0x8b => {
            let mut bytes = sized(if opcode == 0x8a { 1 } else { 4 }, input)?.to_vec();
            bytes.reverse();
            return Ok(Some(Number::from_signed(&bytes, 0)?.or_integer().into()));
        }
        b'I' | b'L' | b'F' | b'S' | b'V' => return literal::parse(opcode, line(input)?).map(Some),
        b'c' => return Ok(Some(Node::Text([line(input)?, b".", line(input)?].concat()))),
        b']' | 0x8f => return Ok(Some(Node::List(Vec::new()))),
        b'}' => return Ok(Some(Node::Map(Vec::new()))),
        _ => return Ok(None),
    };
    Ok(Some(Node::Scalar(value)))
}

impl<'a> Machine<'a> {
    /// Runs any other opcode, and gives the value that it makes.
    fn step(&mut self, opcode: u8, input: &mut Input<'a>) -> Result<Option<Node<'a>>> {
        match opcode {
            // PROTO and FRAME
            0x80 if input.byte()? > 5 => return Err(unknown("a pickle of a protocol after 5")),
            0x80 => {}
            0x95 => drop(input.long()?),
            // MARK, POP, POP_MARK and DUP
            b'(' => self.marks.push(self.stack.len()),
            b'0' if self.marks.last() == Some(&self.stack.len()) => drop(self.marks.pop()),
            b'0' => drop(self.pop()?),
            b'1' => drop(self.pop_to_mark()?),
            b'2' => self.stack.push(self.top()?),
            // EMPTY_TUPLE
            b')' => self.stack.push(Id::EMPTY_TUPLE),
            // The PUTs, MEMOIZE and the GETs
            b'p' | b'q' | b'r' => self.memo.put(index(opcode, input)?, self.top()?),
            0x94 => self.memo.put_next(self.top()?),
            b'g' | b'h' | b'j' => {
                let id = self.memo.get(index(opcode, input)?);
                self.stack.push(id.ok_or_else(malformed)?);
            }
            // APPEND, APPENDS, ADDITEMS, SETITEM and SETITEMS
            b'a' => self.pop_last(1).and_then(|items| self.extend(items, Holds::Items, input))?,
            b'e' | 0x90 => {
                self.pop_to_mark().and_then(|items| self.extend(items, Holds::Items, input))?
            }
            b's' => self.pop_last(2).and_then(|entry| self.extend(entry, Holds::Entries, input))?,
            b'u' => self
                .pop_to_mark()
                .and_then(|entries| self.extend(entries, Holds::Entries, input))?,
            // BUILD
            b'b' => self.pop().and_then(|state| self.attach("state", state, input))?,
            _ => return self.make(opcode, input).map(Some),
        }
        Ok(None)
    }

    fn make(&mut self, opcode: u8, input: &mut Input<'a>) -> Result<Node<'a>> {
        let (callable, arguments) = match opcode {
            // The TUPLEs, LIST, FROZENSET and DICT
            0x85..=0x87 => return self.pop_last((opcode - 0x84).into()).map(Node::List),
            b't' | b'l' | 0x91 => return self.pop_to_mark().map(Node::List),
            b'd' => return self.pop_to_mark().and_then(paired).map(Node::Map),
            // STACK_GLOBAL
            0x93 => {
                let (name, module) = (self.pop()?, self.pop()?);
                let (module, name) = (self.graph.bytes(module), self.graph.bytes(name));
                let (module, name) = module.zip(name).ok_or_else(malformed)?;
                return Ok(Node::Text([module, b".", name].concat()));
            }
            // REDUCE, NEWOBJ and NEWOBJ_EX
            b'R' | 0x81 | 0x92 => {
                let keywords = (opcode == 0x92).then(|| self.pop()).transpose()?;
                let (arguments, callable) = (self.pop()?, self.pop()?);
                let arguments = self.graph.items(arguments).ok_or_else(malformed)?;
                (callable, arguments.iter().copied().chain(keywords).collect())
            }
            // INST and OBJ
            b'i' => {
                let name = Node::Text([line(input)?, b".", line(input)?].concat());
                (self.graph.add(name, input)?, self.pop_to_mark()?)
            }
            b'o' => {
                let all = self.pop_to_mark()?;
                let (class, arguments) = all.split_first().ok_or_else(malformed)?;
                (*class, arguments.to_vec())
            }
            b'P' | b'Q' | 0x82..=0x84 | 0x97 | 0x98 => {
                return Err(unknown("a reference to an object outside the pickle"));
            }
            _ => return Err(Error::damaged(format!("pickles have no opcode {opcode:#04x}"))),
        };
        calls::result(callable, arguments, &mut self.graph, input)
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().ok_or_else(malformed)
    }

    fn pop(&mut self) -> Result<Id> {
        self.stack.pop().ok_or_else(malformed)
    }

    fn pop_last(&mut self, count: usize) -> Result<Vec<Id>> {
        let start = self.stack.len().checked_sub(count).ok_or_else(malformed)?;
        Ok(self.stack.split_off(start))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>> {
        let count = self.marks.pop().and_then(|mark| self.stack.len().checked_sub(mark));
        self.pop_last(count.ok_or_else(malformed)?)
    }

    /// Adds items, or keys and values in turn, to the value on top.
    fn extend(&mut self, members: Vec<Id>, holds: Holds, input: &mut Input<'a>) -> Result<()> {
        let members = if holds == Holds::Entries { paired(members)? } else { members };
        let top = self.top()?;
        let target = self.added.get(&(top, holds)).copied().unwrap_or(top);
        let Some(members) = self.graph.extend(target, holds, members)? else { return Ok(()) };
        let (part, node) = match holds {
            Holds::Entries => ("entries", Node::Map(members)),
            _ => ("items", Node::List(members)),
        };
        let id = self.graph.add(node, input)?;
        self.attach(part, id, input)?;
        self.added.insert((self.top()?, holds), id);
        Ok(())
    }

    /// Makes `id` the contents of the object on top, or a part of them if it has some.
    fn attach(&mut self, part: &'static str, id: Id, input: &mut Input<'a>) -> Result<()> {
        let (top, graph) = (self.pop()?, &mut self.graph);
        let top = if graph.is_constant(top) { graph.copy(top)? } else { top };
        self.stack.push(top);
        let contents = graph.object(top).map_or(top, |(_, contents)| contents);
        let node = if contents != top && graph.is_empty_list(contents) {
            Node::Same(id)
        } else {
            let value = [graph.label("value", input)?, graph.copy(contents)?];
            Node::Struct(vec![value, [graph.label(part, input)?, id]])
        };
        graph.replace(contents, node, input)
    }
}

fn paired(entries: Vec<Id>) -> Result<Vec<Id>> {
    entries.len().is_multiple_of(2).then_some(entries).ok_or_else(malformed)
}

fn little_endian(width: usize, input: &mut Input<'_>) -> Result<usize> {
    let number = input.take(width)?.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    Ok(number.try_into().unwrap_or(usize::MAX))
}

/// Bytes behind a length of `width` bytes.
fn sized<'a>(width: usize, input: &mut Input<'a>) -> Result<&'a [u8]> {
    little_endian(width, input).and_then(|length| input.take(length))
}

/// A place in the memo.
fn index(opcode: u8, input: &mut Input<'_>) -> Result<usize> {
    match opcode {
        b'q' | b'h' => little_endian(1, input),
        b'r' | b'j' => little_endian(4, input),
        _ => String::from_utf8_lossy(line(input)?).parse().map_err(|_| malformed()),
    }
}

fn line<'a>(input: &mut Input<'a>) -> Result<&'a [u8]> {
    let length = memchr::memchr(b'\n', input.bytes).ok_or_else(malformed)?;
    Ok(&input.take(length + 1)?[..length])
}

pub(super) fn malformed() -> Error {
    Error::damaged("a pickle's opcodes do not fit together")
}
