//! Calling a server's routes.

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::Server;

pub struct Api {
    http: Client,
    url: String,
    token: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: Value,
}

impl Server {
    pub fn api(&self, token: &str) -> Api {
        let http = Client::builder().no_proxy().tls_certs_only([]).timeout(None).build().unwrap();
        Api { http, url: self.url.clone(), token: token.to_owned() }
    }
}

impl Api {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    pub fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path))
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::POST, path).json(&body))
    }

    pub fn delete(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::DELETE, path))
    }

    #[track_caller]
    pub fn put(&self, nodes: &[String]) {
        self.post("/v1/nodes", json!({"nodes": nodes})).expect(200);
    }

    #[track_caller]
    pub fn node(&self, id: &str) -> Value {
        self.get(&format!("/v1/nodes/{id}")).expect(200)
    }

    /// Posts to one of a node's routes.
    pub fn act(&self, id: &str, verb: &str, body: Value) -> Answer {
        self.post(&format!("/v1/nodes/{id}/{verb}"), body)
    }

    pub fn mcp(&self, method: &str, params: Value) -> Answer {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = self.request(Method::POST, "/mcp").header("accept", "application/json, text/event-stream");
        Answer::to(request.json(&message))
    }

    /// A tool's answer, or its refusal.
    #[track_caller]
    pub fn tool(&self, name: &str, arguments: Value) -> Result<Value, String> {
        let mut answer = self.mcp("tools/call", json!({"name": name, "arguments": arguments})).expect(200);
        match answer["result"]["structuredContent"].take() {
            Value::Null => Err(text(&answer["result"]["content"][0], "text").to_owned()),
            content => Ok(content),
        }
    }
}

/// A node of `shop`. `more` is further header lines.
pub fn node(id: &str, kind: &str, title: &str, more: &str) -> String {
    let header =
        format!("id: {id}\ntype: {kind}\nrepo: shop\ntitle: {title}\nsummary: {title}.\ndate: 2027-03-01\n{more}");
    format!("---\n{}\n---\n\nThe body.\n", header.trim_end())
}

pub fn text<'a>(json: &'a Value, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_else(|| panic!("no text under {key:?} in {json:#}"))
}

impl Answer {
    pub fn to(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        let (status, text) = (response.status().as_u16(), response.text().unwrap());
        Self { status, body: serde_json::from_str(&text).unwrap_or(text.into()) }
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:#}", self.body);
        self.body
    }

    /// Gives the error's message.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> String {
        let error = self.expect(status)["error"].take();
        assert_eq!((error["code"].as_str(), error["details"].is_array()), (Some(code), true), "{error:#}");
        error["message"].as_str().unwrap().to_owned()
    }
}
