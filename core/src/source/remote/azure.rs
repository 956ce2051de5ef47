//! Logging in to Azure Blob Storage.

use object_store::azure::{AzureConfigKey as Key, MicrosoftAzureBuilder};

use super::address::Address;
use super::store::{Credentials, Store, client_options, no_retries};
use super::{Fault, runtime};

const NO_CREDENTIALS: &str = "no credentials; set AZURE_STORAGE_CONNECTION_STRING, \
                              or add ?credentials=instance or ?credentials=anonymous to the URL";

/// Each way to sign, after the setting that shows it is meant.
const CREDENTIAL_TYPES: [(Key, &str); 5] = [
    (Key::AccessKey, "access_key"),
    (Key::SasKey, "sas_token"),
    (Key::Token, "bearer_token"),
    (Key::FederatedTokenFile, "workload_identity"),
    (Key::ClientSecret, "client_secret"),
];

pub(super) fn connect(address: &Address) -> Result<Store, Fault> {
    let builder = match address.setting_or("connection_string", "AZURE_STORAGE_CONNECTION_STRING") {
        Some(text) => from_connection_string(&text),
        None => MicrosoftAzureBuilder::from_env(),
    };
    let has = |key: &Key| builder.get_config_value(key).is_some();
    let is_emulator = builder.get_config_value(&Key::UseEmulator).is_some_and(|flag| flag == "true");
    // Always stated, since object_store's own choice ends at the metadata address.
    let builder = match (Credentials::of(address)?, CREDENTIAL_TYPES.iter().find(|(key, _)| has(key))) {
        (Credentials::Anonymous, _) => builder.with_skip_signature(true),
        (Credentials::Instance, _) => builder.with_config(Key::CredentialType, "managed_identity"),
        (Credentials::Keys, Some((_, kind))) => builder.with_config(Key::CredentialType, *kind),
        (Credentials::Keys, None) if is_emulator => builder,
        (Credentials::Keys, None) => return Err(Fault::lasting(NO_CREDENTIALS)),
    };
    let builder = builder.with_container_name(address.host()).with_client_options(client_options(address));
    Ok(Store { objects: Box::new(builder.with_retry(no_retries()).build()?), runtime: runtime()? })
}

fn from_connection_string(text: &str) -> MicrosoftAzureBuilder {
    let part = |name: &str| {
        let mut pairs = text.split(';').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().to_owned())
    };
    let endpoint = part("BlobEndpoint").or_else(|| {
        let protocol = part("DefaultEndpointsProtocol").unwrap_or_else(|| "https".to_owned());
        Some(format!("{protocol}://{}.blob.{}", part("AccountName")?, part("EndpointSuffix")?))
    });
    // A string with a shared access signature names no account, and needs none.
    let account = part("AccountName").or_else(|| endpoint.as_ref().map(|_| "unnamed".to_owned()));
    let settings = [
        (Key::AccountName, account),
        (Key::Endpoint, endpoint),
        (Key::AccessKey, part("AccountKey")),
        (Key::SasKey, part("SharedAccessSignature")),
        (Key::UseEmulator, part("UseDevelopmentStorage").map(|flag| flag.to_ascii_lowercase())),
    ];
    let stated = settings.into_iter().filter_map(|(key, value)| Some((key, value?)));
    stated.fold(MicrosoftAzureBuilder::new(), |builder, (key, value)| builder.with_config(key, value))
}
