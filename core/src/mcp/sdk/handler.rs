//! The MCP methods that the server has, as the SDK calls them.

use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DiscoverResult, ErrorData, GetSkillRequestParams,
    GetSkillResult, ListResourceTemplatesResult, ListResourcesResult, ListSkillsResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ServerConfig,
};

use rmcp::ServerHandler;

use super::catalog::{Catalog, TTL_MS};
use super::tool_call::{self, McpContext};
use crate::agents::{ConsentRule, Gateway};

type McpResult<T> = Result<T, ErrorData>;

type PageRequest = Option<PaginatedRequestParams>;

pub struct McpHandler {
    pub gateway: Gateway,
    pub catalog: Catalog,
    pub consent: ConsentRule,
}

fn only_page<T: Clone>(page: &PageRequest, list: &T) -> McpResult<T> {
    reject_cursor(page.as_ref()).map(|()| list.clone())
}

impl ServerHandler for McpHandler {
    fn get_info(&self) -> ServerConfig {
        self.catalog.server.clone()
    }

    async fn discover(&self, _: McpContext) -> McpResult<DiscoverResult> {
        let versions = self.supported_protocol_versions().into_owned();
        Ok(DiscoverResult::from_server_info(versions, self.get_info()).with_ttl_ms(TTL_MS))
    }

    async fn list_tools(&self, page: PageRequest, _: McpContext) -> McpResult<ListToolsResult> {
        only_page(&page, &self.catalog.tools)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: McpContext,
    ) -> McpResult<CallToolResponse> {
        tool_call::run(&self.gateway, &self.catalog, self.consent, request, context).await
    }

    async fn list_skills(&self, page: PageRequest, _: McpContext) -> McpResult<ListSkillsResult> {
        only_page(&page, &self.catalog.skills)
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        _: McpContext,
    ) -> McpResult<GetSkillResult> {
        self.catalog.skill(&request.uri)
    }

    async fn list_resources(
        &self,
        page: PageRequest,
        _: McpContext,
    ) -> McpResult<ListResourcesResult> {
        only_page(&page, &self.catalog.resources)
    }

    async fn list_resource_templates(
        &self,
        page: PageRequest,
        _: McpContext,
    ) -> McpResult<ListResourceTemplatesResult> {
        only_page(
            &page,
            &ListResourceTemplatesResult::default().with_ttl_ms(TTL_MS),
        )
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: McpContext,
    ) -> McpResult<ReadResourceResponse> {
        self.catalog.file(&request.uri).map(Into::into)
    }
}
