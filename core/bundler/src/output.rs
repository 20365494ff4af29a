//! The script that is being written, and its map back to the author's files.

use std::borrow::Cow;
use std::collections::HashMap;

use oxc_sourcemap::{SourceMap, Token};

use crate::protocol::{BUILT_MARK, Bundle};
use crate::source::Source;

/// Each part starts on a line of its own.
#[derive(Default)]
pub struct Output {
    parts: Vec<String>,
    lines: u32,
    has_glue: bool,
    paths: Vec<String>,
    path_ids: HashMap<String, u32>,
    tokens: Vec<Token>,
}

impl Output {
    /// Adds code that is in none of the author's files.
    pub fn add_glue(&mut self, code: &str) {
        self.has_glue = true;
        self.add_part(code.into());
    }

    pub fn has_glue(&self) -> bool {
        self.has_glue
    }

    /// Adds `code`, whose lines are those of `source`.
    pub fn add_verbatim(&mut self, source: &Source<'_>, code: &str) {
        let lines = line_count(code);
        if let Some(map) = source.inline_map() {
            let ids = self.ids_of_sources(map);
            for token in map
                .get_tokens()
                .filter(|token| token.get_dst_line() < lines)
            {
                self.add_token(token, token, id_of_source(&ids, token));
            }
        } else {
            // A line with one token, at its start, keeps its columns.
            let id = self.path_id(source.path());
            for line in 0..lines {
                let token = Token::new(line, 0, line, 0, None, None);
                self.add_token(token, token, Some(id));
            }
        }
        // A `#!` line is a comment only at the very start of a script.
        self.add_part(match code.strip_prefix("#!") {
            Some(rest) => format!("//{rest}"),
            None => code.into(),
        });
    }

    /// Adds `code`, which was printed from `source` with this map.
    pub fn add_printed(&mut self, source: &Source<'_>, code: String, printed: &SourceMap<'_>) {
        if let Some(map) = source.inline_map() {
            let (ids, table) = (self.ids_of_sources(map), map.generate_lookup_table());
            for token in printed.get_tokens() {
                match map.lookup_token(&table, token.get_src_line(), token.get_src_col()) {
                    Some(original) => self.add_token(token, original, id_of_source(&ids, original)),
                    None => self.add_token(token, token, None),
                }
            }
        } else {
            let id = self.path_id(source.path());
            for token in printed.get_tokens() {
                self.add_token(token, token, Some(id));
            }
        }
        self.add_part(code);
    }

    pub fn finish(self) -> Bundle {
        let paths = self.paths.into_iter().map(Cow::Owned).collect();
        let map = SourceMap::new(
            None,
            Vec::new(),
            None,
            paths,
            Vec::new(),
            self.tokens.into(),
            None,
        );
        Bundle {
            script: Some(self.parts.join("\n") + BUILT_MARK),
            map: Some(map.to_json_string()),
        }
    }

    fn add_part(&mut self, code: String) {
        self.lines += line_count(&code);
        self.parts.push(code);
    }

    /// `in_part` has the place in the part that is being added, and `in_source` the author's.
    fn add_token(&mut self, in_part: Token, in_source: Token, path: Option<u32>) {
        let token = Token::new(
            self.lines + in_part.get_dst_line(),
            in_part.get_dst_col(),
            in_source.get_src_line(),
            in_source.get_src_col(),
            path,
            None,
        );
        // A map can only be written in order, and an inline one may be anything.
        let place = |token: &Token| (token.get_dst_line(), token.get_dst_col());
        if self
            .tokens
            .last()
            .is_none_or(|last| place(last) <= place(&token))
        {
            self.tokens.push(token);
        }
    }

    fn ids_of_sources(&mut self, map: &SourceMap<'_>) -> Vec<u32> {
        map.get_sources().map(|path| self.path_id(path)).collect()
    }

    fn path_id(&mut self, path: &str) -> u32 {
        *self.path_ids.entry(path.into()).or_insert_with(|| {
            self.paths.push(path.into());
            self.paths.len() as u32 - 1
        })
    }
}

fn id_of_source(ids: &[u32], token: Token) -> Option<u32> {
    ids.get(token.get_source_id()? as usize).copied()
}

fn line_count(code: &str) -> u32 {
    code.split('\n').count() as u32
}
