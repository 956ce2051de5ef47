//! Logging in to S3.

use object_store::StaticCredentialProvider;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key, AwsAuthorizer, AwsCredential};
use object_store::client::{HttpConnector, HttpRequest, ReqwestConnector};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use url::form_urlencoded;

use super::address::{Address, variable};
use super::store::{Credentials, Store, client_options, element, no_retries};
use super::{Fault, runtime};

const NO_CREDENTIALS: &str = "no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                              or add ?credentials=instance or ?credentials=anonymous to the URL";

pub(super) fn connect(address: &Address) -> Result<Store, Fault> {
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(address.host())
        .with_client_options(client_options(address))
        .with_retry(no_retries())
        .with_disable_bulk_delete(true);
    for (setting, key) in [("region", Key::Region), ("endpoint", Key::Endpoint), ("endpoint", Key::S3Endpoint)] {
        if let Some(value) = address.setting(setting) {
            builder = builder.with_config(key, value);
        }
    }
    let has = |key| builder.get_config_value(&key).is_some();
    let web_identity = has(Key::WebIdentityTokenFile) && has(Key::RoleArn);
    let container = has(Key::ContainerCredentialsRelativeUri)
        || has(Key::ContainerCredentialsFullUri) && has(Key::ContainerAuthorizationTokenFile);
    let has_keys = has(Key::AccessKeyId) || web_identity || container;

    builder = match (Credentials::of(address)?, address.user().zip(address.password())) {
        (Credentials::Anonymous, _) => builder.with_skip_signature(true),
        (_, Some((key_id, secret_key))) => with_keys(builder, AwsCredential { key_id, secret_key, token: None }),
        // Left to itself, object_store would now ask the metadata address.
        (Credentials::Keys, None) if !has_keys => return Err(Fault::lasting(NO_CREDENTIALS)),
        _ => builder,
    };

    let runtime = runtime()?;
    // With a web identity, AWS_ROLE_ARN is the role that object_store assumes.
    if let Some(role) = address.setting("role_arn").or_else(|| variable("AWS_ROLE_ARN").filter(|_| !web_identity)) {
        let keys = runtime.block_on(assume_role(address, &builder, &role)).map_err(|fault| match fault {
            Fault::Lasting(reason) => Fault::Lasting(format!("cannot assume {role}: {reason}")),
            passing => passing,
        })?;
        builder = with_keys(builder, keys);
    }
    Ok(Store { objects: Box::new(builder.build()?), runtime })
}

fn with_keys(builder: AmazonS3Builder, keys: AwsCredential) -> AmazonS3Builder {
    builder.with_credentials(std::sync::Arc::new(StaticCredentialProvider::new(keys)))
}

/// Trades the builder's credentials for a role's, through STS.
async fn assume_role(address: &Address, builder: &AmazonS3Builder, role: &str) -> Result<AwsCredential, Fault> {
    let configured = |key| builder.get_config_value(&key);
    let region = configured(Key::Region).unwrap_or_else(|| "us-east-1".to_owned());
    let endpoint = configured(Key::StsEndpoint)
        .or_else(|| configured(Key::Endpoint))
        .or_else(|| configured(Key::S3Endpoint))
        .unwrap_or_else(|| format!("https://sts.{region}.amazonaws.com"));
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("Action", "AssumeRole"), ("Version", "2011-06-15")])
        .extend_pairs([("RoleArn", role), ("RoleSessionName", "fastload")])
        .extend_pairs(address.setting("external_id").map(|id| ("ExternalId", id)))
        .finish();

    let mut request = HttpRequest::new(form.into());
    *request.method_mut() = Method::POST;
    *request.uri_mut() = endpoint.parse().map_err(|_| Fault::lasting("the STS endpoint is not a URL"))?;
    request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
    let signer: AmazonS3 = builder.clone().build()?;
    let own_keys = signer.credentials().get_credential().await?;
    AwsAuthorizer::new(&own_keys, "sts", &region).try_authorize(&mut request, None)?;

    let client = ReqwestConnector::default().connect(&client_options(address))?;
    let response = client.execute(request).await.map_err(|error| Fault::network(&error))?;
    let status = response.status();
    let body = response.into_body().bytes().await.map_err(|error| Fault::network(&error))?;
    let answer = String::from_utf8_lossy(&body);
    let part =
        |name| element(&answer, name).map(str::to_owned).ok_or_else(|| Fault::status(status, element(&answer, "Code")));
    Ok(AwsCredential {
        key_id: part("AccessKeyId")?,
        secret_key: part("SecretAccessKey")?,
        token: Some(part("SessionToken")?),
    })
}
