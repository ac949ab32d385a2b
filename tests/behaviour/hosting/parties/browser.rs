use std::collections::HashMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::RequestBuilder;
use reqwest::header::{COOKIE, HeaderMap, LOCATION, SET_COOKIE};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use simulator::world::Id;
use simulator::{Simulator, Vendor};
use url::Url;

use super::{PUBLIC_URL, Proxy};

/// A registered OAuth client.
pub struct App {
    pub proxy: Proxy,
    pub id: String,
}

#[derive(Clone, Debug, serde::Deserialize)]
pub struct Tokens {
    pub access_token: String,
    pub refresh_token: String,
}

impl App {
    /// A browser that is sent here stops.
    pub const REDIRECT: &str = "https://app.example/callback";
    pub const VERIFIER: &str = "a-verifier-of-forty-three-characters-or-more";

    pub async fn register(proxy: &Proxy, name: &str) -> Self {
        Self::register_at(proxy, name, Self::REDIRECT).await
    }

    pub async fn register_at(proxy: &Proxy, name: &str, redirect: &str) -> Self {
        let asked = json!({"client_name": name, "redirect_uris": [redirect]});
        let answer = proxy.post("/oauth/register").json(&asked).send().await.unwrap();
        let answer: Value = answer.error_for_status().unwrap().json().await.unwrap();
        Self { proxy: proxy.clone(), id: answer["client_id"].as_str().unwrap().into() }
    }

    /// A good authorization request, but for `changes`.
    pub fn link(&self, changes: &[(&str, &str)]) -> String {
        let (challenge, resource) =
            (BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(Self::VERIFIER)), format!("{PUBLIC_URL}/mcp"));
        let usual = [
            ("client_id", self.id.as_str()),
            ("redirect_uri", Self::REDIRECT),
            ("response_type", "code"),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
            ("state", "a b&c"),
            ("resource", &resource),
        ];
        Url::parse_with_params(&format!("{PUBLIC_URL}/oauth/authorize"), changed(&usual, changes))
            .unwrap()
            .into()
    }

    /// Where the browser ends up once the person has consented and signed in.
    pub async fn authorize(&self, sim: &Simulator, person: Id) -> Page {
        let mut browser = Browser::new(&self.proxy);
        let consent = browser.open(&self.link(&[])).await;
        if sim.vendor() == Vendor::Freshservice {
            return browser
                .submit(&consent, &[("decision", "allow"), ("freshservice", &sim.token(person))])
                .await;
        }
        let at_desk = browser.submit(&consent, &[("decision", "allow")]).await;
        browser.sign_in(&at_desk, sim, person).await
    }

    pub async fn sign_in(&self, sim: &Simulator, person: Id) -> Tokens {
        self.exchange(&self.authorize(sim, person).await.answer("code"), &[]).await.unwrap()
    }

    pub async fn exchange(&self, code: &str, changes: &[(&str, &str)]) -> Result<Tokens, String> {
        let usual = [
            ("grant_type", "authorization_code"),
            ("client_id", &self.id),
            ("code", code),
            ("code_verifier", Self::VERIFIER),
            ("redirect_uri", Self::REDIRECT),
        ];
        self.ask_for_tokens(changed(&usual, changes)).await
    }

    pub async fn refresh(&self, token: &str) -> Result<Tokens, String> {
        let form = [("grant_type", "refresh_token"), ("client_id", &self.id), ("refresh_token", token)];
        self.ask_for_tokens(form.into()).await
    }

    /// The error is OAuth's code.
    async fn ask_for_tokens(&self, form: HashMap<&str, &str>) -> Result<Tokens, String> {
        let answer = self.proxy.post("/oauth/token").form(&form).send().await.unwrap();
        let answer: Value = answer.json().await.unwrap();
        serde_json::from_value(answer.clone()).map_err(|_| answer["error"].as_str().unwrap().into())
    }
}

fn changed<'a>(usual: &[(&'a str, &'a str)], changes: &[(&'a str, &'a str)]) -> HashMap<&'a str, &'a str> {
    usual.iter().chain(changes).copied().collect()
}

/// Keeps one cookie, follows redirects and posts forms.
pub struct Browser {
    proxy: Proxy,
    pub cookie: String,
}

#[derive(Debug)]
pub struct Page {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    pub html: String,
}

impl Page {
    /// A parameter of the redirect to the app.
    #[track_caller]
    pub fn answer(&self, name: &str) -> String {
        let found = self.url.query_pairs().find(|(key, _)| key == name && self.is_the_app());
        found.unwrap_or_else(|| panic!("no {name} in {self:?}")).1.into()
    }

    pub fn is_the_app(&self) -> bool {
        self.url.as_str().starts_with(App::REDIRECT)
    }
}

impl Browser {
    pub fn new(proxy: &Proxy) -> Self {
        Self { proxy: proxy.clone(), cookie: String::new() }
    }

    pub async fn open(&mut self, url: &str) -> Page {
        self.follow(url.parse().unwrap(), self.proxy.get(url)).await
    }

    /// Posts the page's form, with its hidden fields and `typed`.
    pub async fn submit(&mut self, page: &Page, typed: &[(&str, &str)]) -> Page {
        let attribute = |tag: &str, name: &str| {
            let value =
                tag.split_once(&format!(" {name}=\"")).unwrap_or_else(|| panic!("no {name}: {page:?}")).1;
            html_escape::decode_html_entities(value.split('"').next().unwrap()).into_owned()
        };
        let hidden = page.html.split("<input type=\"hidden\"").skip(1);
        let mut form: HashMap<_, _> =
            hidden.map(|tag| (attribute(tag, "name"), attribute(tag, "value"))).collect();
        form.extend(typed.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        let action = page.url.join(&attribute(&page.html, "action")).unwrap();
        self.follow(action.clone(), self.proxy.post(action.as_str()).form(&form)).await
    }

    /// Fills in the simulated desk's password form.
    pub async fn sign_in(&mut self, page: &Page, sim: &Simulator, person: Id) -> Page {
        let email = sim.world().people.get(person).unwrap().email.to_string();
        self.submit(page, &[("email", &email), ("password", simulator::signin::PASSWORD)]).await
    }

    async fn follow(&mut self, mut url: Url, mut request: RequestBuilder) -> Page {
        loop {
            let answer = request.header(COOKIE, &self.cookie).send().await.unwrap();
            let (status, headers) = (answer.status().as_u16(), answer.headers().clone());
            if let Some(set) = headers.get(SET_COOKIE) {
                self.cookie = set.to_str().unwrap().split(';').next().unwrap().into();
            }
            let next = headers.get(LOCATION).map(|next| url.join(next.to_str().unwrap()).unwrap());
            let page = Page {
                url: next.clone().unwrap_or(url),
                status,
                headers,
                html: answer.text().await.unwrap(),
            };
            if next.is_none() || page.is_the_app() {
                return page;
            }
            (request, url) = (self.proxy.get(page.url.as_str()), page.url);
        }
    }
}
