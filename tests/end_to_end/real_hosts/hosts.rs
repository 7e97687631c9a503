//! Each real host, set up to talk to the mock model and to nothing else.

use serde_json::json;

use super::stage::Stage;

pub fn claude_code() -> Stage {
    let mut stage = Stage::new("claude", "@anthropic-ai/claude-code-{system}/claude");
    stage.set("ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=dummy");
    stage.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1");
    stage
}

pub fn codex() -> Stage {
    let mut stage = Stage::new("codex", ".bin/codex");
    stage.set("MOCK_KEY=dummy");
    let config = r#"
            model = "gpt-5.5"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            model_providers.mock = { name = "mock", base_url = "{url}/v1", wire_api = "responses", env_key = "MOCK_KEY" }
        "#;
    stage.configure(
        ".codex/config.toml",
        &format!("{config}projects.{:?}.trust_level = \"trusted\"\n", stage.world.cwd),
    );
    stage
}

pub fn gemini() -> Stage {
    let mut stage = Stage::new("gemini", ".bin/gemini");
    stage.set("GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL={url}");
    let settings = json!({
        "model": {"name": "gemini-2.5-flash"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false},
    });
    stage.configure(".gemini/settings.json", &format!("// A comment.\n{settings:#}\n"));
    stage.configure(
        ".gemini/trustedFolders.json",
        &json!({stage.world.cwd.to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
    );
    stage
}

pub fn copilot() -> Stage {
    let stage = Stage::new("copilot", ".bin/copilot");
    // Copilot hides its provider from hooks, so this stands in for the login that the distiller would use.
    stage.set_at_every_start(
        "COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false COPILOT_MODEL=mock-model \
             COPILOT_PROVIDER_BASE_URL={url}/v1 COPILOT_PROVIDER_API_KEY=dummy",
    );
    stage
}

pub fn opencode() -> Stage {
    let mut stage = Stage::new("opencode", "opencode-{system}/bin/opencode");
    stage.set("OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1");
    stage.set("OPENCODE_DISABLE_DEFAULT_PLUGINS=1 npm_config_offline=true");
    let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{url}/v1", "apiKey": "dummy"}, "models": {"m": {}}});
    stage.configure(
        ".config/opencode/opencode.json",
        &json!({"model": "mock/m", "provider": {"mock": provider}}).to_string(),
    );
    stage
}
