//! Calling a server's routes.

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::Value;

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
