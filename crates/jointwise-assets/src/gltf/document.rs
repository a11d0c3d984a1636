//! A glTF document with its data loaded.

use std::ops::Range;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::accessor::Accessor;
use super::buffers::{self, View};
use super::json::{At, Item, Source};
use super::{Container, List, extensions, references, univrm};
use crate::folder::Folder;
use crate::text::{NOT_UTF8, is_garbled, offset_in};
use crate::{Error, Result, limits};

#[derive(Clone)]
pub(crate) struct Document {
    source: Source,
    /// Elements are parsed when they are asked for: a million parsed nodes would take gigabytes.
    lists: [Vec<Element>; List::ALL.len()],
    /// The root without its lists.
    root: Value,
    /// One for each of [`List::Views`], decompressed.
    pub views: Vec<View>,
    /// One for each of [`List::Accessors`], checked against its views.
    pub accessors: Vec<Accessor>,
    /// Why an image could not be loaded. The model can be posed without it, but not written.
    pub lost_image: Option<Error>,
}

#[derive(Clone)]
enum Element {
    Text(Range<usize>),
    Changed(Box<Value>),
}

impl Document {
    pub fn read(file: &Path, container: Container, folder: &mut Folder) -> Result<Self> {
        let Container { json: text, binary, converted } = container;
        let mut document = Self::split(Source { file: file.to_owned(), text, converted })?;
        extensions::check(&document)?;
        univrm::mend(&mut document, &mut folder.warnings)?;
        references::check(&document)?;
        buffers::load(&mut document, binary, folder)?;
        #[cfg(feature = "draco")]
        super::draco::decode(&mut document)?;
        document.accessors = Accessor::read_all(&document)?;
        Ok(document)
    }

    fn split(source: Source) -> Result<Self> {
        let mut lists: [Vec<Element>; List::ALL.len()] = Default::default();
        let mut root = Map::new();
        let members: std::collections::BTreeMap<String, &RawValue> = source.parse(&source.text)?;
        for (key, member) in members {
            let text = member.get();
            // Version 1 has objects in place of lists; its version is the better complaint.
            match List::ALL.into_iter().find(|list| list.path() == key && text.starts_with('[')) {
                Some(list) => lists[list as usize] = split_list(&source, list, text)?,
                None => _ = root.insert(key, source.tree(text)?),
            }
        }
        let mut root = Value::Object(root);
        for list in List::ALL.into_iter().filter(|list| list.is_in_extension()) {
            if let Some(Value::Array(items)) = root.pointer_mut(&format!("/{}", list.path())) {
                lists[list as usize] =
                    items.drain(..).map(Box::new).map(Element::Changed).collect();
            }
        }
        Ok(Self { source, lists, root, views: Vec::new(), accessors: Vec::new(), lost_image: None })
    }

    pub fn file(&self) -> &Path {
        &self.source.file
    }

    /// A warning of the first name that did not decode.
    pub fn garbled_name(&self) -> Option<Error> {
        let lists = [List::Nodes, List::Animations, List::Materials, List::Meshes];
        let lists = is_garbled(&self.source.text).then_some(lists)?;
        lists.into_iter().flat_map(|list| self.items(list)).flatten().find_map(|item| {
            let name = item.at().get("name")?;
            let text = name.text().ok().filter(|text| is_garbled(text))?;
            Some(name.place(
                Error::invalid(format!("the name `{text}` is not UTF-8")).with_help(NOT_UTF8),
            ))
        })
    }

    pub fn root(&self) -> Item<'_> {
        Item { source: &self.source, element: None, value: self.root.clone() }
    }

    pub fn count(&self, list: List) -> usize {
        self.lists[list as usize].len()
    }

    /// The bytes of text in the elements of `list`.
    pub fn text_size(&self, list: List) -> u64 {
        let size = |element: &Element| {
            if let Element::Text(range) = element { range.len() as u64 } else { 0 }
        };
        self.lists[list as usize].iter().map(size).sum()
    }

    /// The element of `list` at `index`, which must be in range. It is an object.
    pub fn item(&self, list: List, index: usize) -> Result<Item<'_>> {
        let value = match &self.lists[list as usize][index] {
            Element::Text(range) => self.source.tree(&self.source.text[range.clone()])?,
            Element::Changed(value) => (**value).clone(),
        };
        let item = Item { source: &self.source, element: Some((list, index)), value };
        if item.value.is_object() { Ok(item) } else { Err(item.at().error("must be an object")) }
    }

    pub fn items(&self, list: List) -> impl Iterator<Item = Result<Item<'_>>> {
        (0..self.count(list)).map(move |index| self.item(list, index))
    }

    /// Those of [`items`](Self::items) that may have `word` in them. The others are not parsed.
    pub fn items_with(&self, list: List, word: &str) -> impl Iterator<Item = Result<Item<'_>>> {
        let has = move |&index: &usize| match &self.lists[list as usize][index] {
            Element::Text(range) => self.source.text[range.clone()].contains(word),
            Element::Changed(_) => true,
        };
        (0..self.count(list)).filter(has).map(move |index| self.item(list, index))
    }

    /// Reads `at` as an index into `list`.
    pub fn index(&self, list: List, at: At<'_>) -> Result<usize> {
        at.index(list.path(), self.count(list))
    }

    /// The element of `list` that `at` points to.
    pub fn follow(&self, list: List, at: At<'_>) -> Result<Item<'_>> {
        self.item(list, self.index(list, at)?)
    }

    /// The accessor that `at` points to.
    pub fn accessor(&self, at: At<'_>) -> Result<&Accessor> {
        Ok(&self.accessors[self.index(List::Accessors, at)?])
    }

    pub fn replace(&mut self, list: List, index: usize, value: Value) {
        self.lists[list as usize][index] = Element::Changed(Box::new(value));
    }

    /// An index from a changed element, for the readers that take one.
    pub fn index_item(&self, index: usize) -> Item<'_> {
        Item { source: &self.source, element: None, value: index.into() }
    }

    pub fn root_mut(&mut self) -> &mut Value {
        &mut self.root
    }

    /// Keeps the elements of `list` that `keeps` says. No index is changed.
    pub fn retain(&mut self, list: List, keeps: &[bool]) {
        let mut flags = keeps.iter();
        self.lists[list as usize].retain(|_| flags.next() != Some(&false));
        if list == List::Views {
            let mut flags = keeps.iter();
            self.views.retain(|_| flags.next() != Some(&false));
        }
    }

    pub fn push(&mut self, list: List, value: Value) -> usize {
        self.lists[list as usize].push(Element::Changed(Box::new(value)));
        self.count(list) - 1
    }
}

fn split_list(source: &Source, list: List, text: &str) -> Result<Vec<Element>> {
    if list == List::Nodes {
        let count = source.parse::<Vec<IgnoredAny>>(text)?.len();
        limits::check_nodes(count)
            .map_err(|e| e.at(&source.text, offset_in(&source.text, text)))?;
    }
    limits::check_room(
        "reading the file",
        32 * text.bytes().filter(|&byte| byte == b',').count() as u64,
    )?;
    let element = |item: &RawValue| {
        let start = offset_in(&source.text, item.get());
        Element::Text(start..start + item.get().len())
    };
    Ok(source.parse::<Vec<&RawValue>>(text)?.into_iter().map(element).collect())
}
