//! What never changes while an endpoint lives, in the SDK's types. It is built once.

use std::collections::HashMap;
use std::sync::Arc;

use rmcp::model::{
    CacheScope, ErrorData, GetSkillResult, Implementation, JsonObject, ListResourcesResult,
    ListSkillsResult, ListToolsResult, MetaObject, ReadResourceResult, Resource, ResourceContents,
    SKILL_MD, ServerCapabilities, ServerConfig, Skill, SkillFrontmatter, SkillResource,
    SkillResources, Tool, validate_skills,
};
use serde::de::DeserializeOwned;

use super::scrub::NOT_SERVED;
use crate::agents::Gateway;
use crate::guide::{self, ServedSkill, SkillFile};

/// How long a client may keep anything in the catalog.
pub const TTL_MS: u64 = 3_600_000;
const SURFACE_HASH_KEY: &str = "dev.playerthree/surfaceHash";
const INSTRUCTIONS: &str = "You play a game through these tools. Call game_briefing first: it gives the \
    rules, your seat and what to read next.";

pub struct Catalog {
    pub server: ServerConfig,
    /// The `_meta` of tool lists and results.
    pub meta: MetaObject,
    pub tools: ListToolsResult,
    pub skills: ListSkillsResult,
    pub resources: ListResourcesResult,
    files: HashMap<String, ResourceContents>,
}

/// Marks a result as one that its client, and nobody else, may keep.
macro_rules! cacheable {
    ($result:expr) => {
        $result
            .with_ttl_ms(TTL_MS)
            .with_cache_scope(CacheScope::Private)
    };
}

impl Catalog {
    pub fn new(gateway: &Gateway) -> Result<Self, String> {
        let guide = gateway.guide();
        let meta = MetaObject(JsonObject::from_iter([(
            SURFACE_HASH_KEY.into(),
            guide.surface_hash().into(),
        )]));
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .enable_skills();
        let name = format!("playerthree-{}", gateway.game_id());
        let server = ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new(name, gateway.game_version()))
            .with_instructions(INSTRUCTIONS);

        let tools = guide.tools().iter().map(tool).collect::<Result<_, _>>()?;
        let tools = ListToolsResult {
            meta: Some(meta.clone()),
            ..ListToolsResult::with_all_items(tools)
        };
        let skills: Vec<_> = guide.skills().iter().map(skill).collect::<Result<_, _>>()?;
        validate_skills(&skills).map_err(|error| format!("a skill cannot be served: {error}"))?;
        let files = || {
            guide
                .skills()
                .iter()
                .flat_map(|skill| skill.files.iter().map(move |file| (skill, file)))
        };
        let resources = files().map(|(skill, file)| resource(skill, file)).collect();
        Ok(Self {
            server,
            meta,
            tools: cacheable!(tools),
            skills: cacheable!(ListSkillsResult::with_all_items(skills)),
            resources: cacheable!(ListResourcesResult::with_all_items(resources)),
            files: files()
                .map(|(_, file)| (file.uri.clone(), contents(file)))
                .collect(),
        })
    }

    pub fn skill(&self, uri: &str) -> Result<GetSkillResult, ErrorData> {
        let skill = self.skills.skills.iter().find(|skill| skill.uri == uri);
        let skill = skill.ok_or_else(|| ErrorData::invalid_params(NOT_SERVED, None))?;
        Ok(cacheable!(GetSkillResult::new(skill.clone())))
    }

    pub fn file(&self, uri: &str) -> Result<ReadResourceResult, ErrorData> {
        let file = self
            .files
            .get(uri)
            .ok_or_else(|| ErrorData::resource_not_found(NOT_SERVED, None))?;
        Ok(cacheable!(ReadResourceResult::new(vec![file.clone()])))
    }
}

fn convert<T: DeserializeOwned>(owner: &str, value: &serde_json::Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| format!("{owner} cannot be served: {error}"))
}

fn tool(tool: &guide::Tool) -> Result<Tool, String> {
    let input: JsonObject = convert(tool.name, &tool.input_schema)?;
    Ok(Tool::new(tool.name, tool.description.clone(), input)
        .with_title(&tool.title)
        .with_raw_output_schema(Arc::new(convert(tool.name, &tool.output_schema)?))
        .with_annotations(convert(tool.name, &tool.annotations)?))
}

fn skill(skill: &ServedSkill) -> Result<Skill, String> {
    let index = skill.files.iter().find(|file| file.path == SKILL_MD);
    let index = index.ok_or_else(|| format!("the skill {} has no {SKILL_MD}", skill.name))?;
    let frontmatter: SkillFrontmatter = convert(&skill.name, &skill.frontmatter)?;
    let files = skill
        .files
        .iter()
        .map(|file| SkillResource::new(&file.uri, &file.digest, size(file)));
    Ok(Skill::new(
        &index.uri,
        frontmatter,
        SkillResources::Files(files.collect()),
    ))
}

fn resource(skill: &ServedSkill, file: &SkillFile) -> Resource {
    let resource = if file.path == SKILL_MD {
        Resource::new(&file.uri, &skill.name).with_description(&skill.description)
    } else {
        Resource::new(&file.uri, format!("{}/{}", skill.name, file.path))
    };
    resource
        .with_mime_type(mime_type(file))
        .with_size(size(file))
}

fn contents(file: &SkillFile) -> ResourceContents {
    ResourceContents::text(&file.text, &file.uri).with_mime_type(mime_type(file))
}

fn size(file: &SkillFile) -> u64 {
    file.text.len() as u64
}

fn mime_type(file: &SkillFile) -> &'static str {
    match file.path.rsplit_once('.') {
        Some((_, "md")) => "text/markdown",
        Some((_, "js" | "mjs")) => "text/javascript",
        Some((_, "json")) => "application/json",
        _ => "text/plain",
    }
}
