//! Label Studio's protocol for an ML back end. Each request brings its project's label config, so nothing is kept.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use jerga::Tagger;
use jerga_corpus::write::Entity;
use jerga_text::OffsetUnit;
use roxmltree::Node;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::json_response;
use crate::guard::Admitted;
use crate::refusal::Refusal;
use crate::service::Service;

/// The most tags in a label config. Matching controls to texts takes their square.
const MAX_TAGS: usize = 5000;

/// A `<Labels>` tag over a `<Text>`.
#[derive(Debug, PartialEq)]
struct Control {
    name: String,
    object: String,
    /// Where a task's data has the text, as in `post.body`.
    field: String,
    /// What it calls the model's labels.
    labels: BTreeMap<String, String>,
}

/// What `control` calls the model's `label`: a `<Label>` that lists it under `predicted_values`, or else has it as
/// its alias or value in any case.
fn rename<'a>(control: Node<'a, '_>, label: &'a str) -> Option<&'a str> {
    let choices = || control.descendants().filter(|node| node.has_tag_name("Label"));
    let names = |choice: Node<'a, '_>| {
        ["alias", "value"].into_iter().filter_map(move |key| choice.attribute(key)).collect::<Vec<_>>()
    };
    let lists = |choice: &Node| {
        choice.attribute("predicted_values").is_some_and(|all| all.split(',').any(|one| one.trim() == label))
    };
    let choice = choices()
        .find(lists)
        .or_else(|| choices().find(|&choice| names(choice).contains(&label)))
        .or_else(|| choices().find(|&choice| names(choice).iter().any(|name| name.eq_ignore_ascii_case(label))));
    // With a `value` of its own, a control takes its labels from each task.
    choice.map(|choice| names(choice).first().copied()).unwrap_or(control.has_attribute("value").then_some(label))
}

/// Why a label config cannot be served.
#[derive(Debug, PartialEq, thiserror::Error)]
enum ConfigError {
    #[error(transparent)]
    Xml(#[from] roxmltree::Error),
    #[error("its <Text> is a link (valueType=\"url\"), and jerga fetches nothing")]
    LinkedText,
    #[error("expected <Labels> whose toName is a <Text>")]
    NoControl,
    #[error(
        "it has none of the model's labels, {all}; match them as in <Label value=\"…\" predicted_values=\"{first}\"/>"
    )]
    NoLabel { all: String, first: String },
}

/// The controls of `config` that have any of the model's `labels`.
fn controls(config: &str, labels: &[&str]) -> Result<Vec<Control>, ConfigError> {
    let config = roxmltree::Document::parse(config.trim())?;
    let tags = |name: &'static str| config.descendants().filter(move |node| node.has_tag_name(name));
    let mut controls = Vec::new();
    for control in tags("Labels") {
        let objects = control.attribute("toName").unwrap_or_default().split(',').map(str::trim);
        for text in objects.filter_map(|object| tags("Text").find(|text| text.attribute("name") == Some(object))) {
            if text.attribute("valueType") == Some("url") {
                return Err(ConfigError::LinkedText);
            }
            let attribute = |node: Node, key| node.attribute(key).unwrap_or_default().to_owned();
            controls.push(Control {
                name: attribute(control, "name"),
                object: attribute(text, "name"),
                field: attribute(text, "value").trim().trim_start_matches('$').to_owned(),
                labels: labels.iter().filter_map(|&ours| Some((ours.into(), rename(control, ours)?.into()))).collect(),
            });
        }
    }
    if controls.is_empty() {
        return Err(ConfigError::NoControl);
    }
    controls.retain(|control| !control.labels.is_empty());
    if controls.is_empty() {
        return Err(ConfigError::NoLabel { all: labels.join(", "), first: labels.first().unwrap_or(&"").to_string() });
    }
    Ok(controls)
}

fn read(config: &str, tagger: &Tagger) -> Result<Vec<Control>, Refusal> {
    if config.matches('<').count() > MAX_TAGS {
        return Err(Refusal::TooLarge(format!("the label config has more than {MAX_TAGS} tags")));
    }
    let labels: Vec<&str> = tagger.labels().collect();
    controls(config, &labels).map_err(|cause| Refusal::Invalid(format!("the label config: {cause}")))
}

impl Control {
    fn text<'a>(&self, task: &'a Task) -> Option<&'a str> {
        let nested = || self.field.split('.').try_fold(&task.data, |data, key| data.get(key));
        // The lines of an imported text file have no field's name.
        task.data.get(&self.field).or_else(nested).or_else(|| task.data.get("$undefined$"))?.as_str()
    }
}

#[derive(Deserialize)]
pub(super) struct Setup {
    schema: String,
}

pub(super) async fn setup(
    State(service): State<Arc<Service>>,
    Admitted(admission, request): Admitted<Setup>,
) -> Result<Response, Refusal> {
    let tagger = &admission.model.tagger;
    let controls = read(&request.schema, tagger)?;
    let lacking: Vec<&str> =
        tagger.labels().filter(|&label| controls.iter().all(|control| !control.labels.contains_key(label))).collect();
    if !lacking.is_empty() {
        service.warn(format_args!("Label Studio's config has no {}: those entities are left out", lacking.join(", ")));
    }
    Ok(json_response(json!({"model_version": admission.model.version}).to_string()))
}

#[derive(Deserialize)]
struct Task {
    #[serde(default)]
    data: Value,
}

#[derive(Deserialize)]
pub(super) struct Predict {
    tasks: Vec<Task>,
    label_config: String,
}

pub(super) async fn predict(
    State(service): State<Arc<Service>>,
    Admitted(admission, Predict { tasks, label_config }): Admitted<Predict>,
) -> Result<Response, Refusal> {
    let controls = read(&label_config, &admission.model.tagger)?;
    let mut regions = vec![Vec::new(); tasks.len()];
    for control in &controls {
        let lacking = tasks.iter().filter(|task| control.text(task).is_none()).count();
        if lacking > 0 {
            service.warn(format_args!("{lacking} of Label Studio's tasks have no text in {:?}", control.field));
        }
        let texts = tasks.iter().map(|task| control.text(task).unwrap_or_default().to_owned()).collect();
        for (post, regions) in service.tag(&admission, texts).await?.iter().zip(&mut regions) {
            for entity in Entity::all(post.text(), post.spans(), OffsetUnit::Chars) {
                let named = control.labels.get(entity.label).map(|label| Entity { label, ..entity });
                regions.extend(named.map(|entity| entity.region(&control.name, &control.object)));
            }
        }
    }
    let prediction = |regions: Vec<Value>| {
        let score = regions.iter().filter_map(|region| region["score"].as_f64()).fold(1.0, f64::min);
        json!({"result": regions, "score": score, "model_version": admission.model.version})
    };
    let results = json!({"results": regions.into_iter().map(prediction).collect::<Vec<_>>()});
    Ok(json_response(admission.answer(results.to_string())))
}

/// Label Studio tells its back ends of each annotation, and warns if they do not answer.
pub(super) async fn webhook(_: Admitted<IgnoredAny>) -> Response {
    json_response(json!({"status": "ignored"}).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_matched_by_list_then_name_and_written_as_their_alias() {
        let config = r#"<View><Text name="post" value="$tweet.body"/><Labels name="ner" toName="post">
            <Label value="per"/><Label value="Place" alias="PL" predicted_values="GPE, LOC"/><Label value="LOC"/>
        </Labels></View>"#;
        let labels = [("LOC", "PL"), ("PER", "per")].map(|(ours, theirs)| (ours.into(), theirs.into())).into();
        let expected = Control { name: "ner".into(), object: "post".into(), field: "tweet.body".into(), labels };
        assert_eq!(controls(config, &["LOC", "ORG", "PER"]), Ok(vec![expected]));
        assert!(controls(config, &["ORG"]).unwrap_err().to_string().contains("none of the model's labels, ORG"));
        assert!(controls("<View/>", &["ORG"]).unwrap_err().to_string().contains("expected <Labels>"));
    }
}
