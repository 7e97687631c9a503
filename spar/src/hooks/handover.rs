//! The end of a turn at levels 2 and 3: the user must be left a test that fails.

use super::Call;
use super::suite::{self, Verdict};
use crate::level::Level;
use crate::task::{Move, Phase};
use crate::{Result, text};

pub fn check(call: &Call<'_>) -> Result<Option<String>> {
    let mut desk = call.desk()?;
    let (task, watched) = (desk.task().clone(), desk.is_watched());
    // At level 3 the work may all be in the chat, where no hook sees it.
    let has_begun = task.edits > 0 || task.phase == Phase::HandedOver || task.level == Level::Transcript;
    let Some(project) = desk.project.filter(|_| watched && task.is_shared() && has_begun) else { return Ok(None) };
    desk.task_mut().advance(Move::HandOver, call.machine.millis());
    desk.save()?;
    if task.handover_blocked {
        return Ok(None);
    }

    let objection = match &project.test_command {
        _ if !task.has_test() => {
            Some("you have left no test. Write one that fails until their part is right".to_owned())
        }
        Some(command) if task.suite_checked_at_edits != Some(task.edits) => {
            // The suite may be slow, and other hooks need the files.
            drop(desk);
            let verdict = suite::run(command, &project.path);
            desk = call.desk()?;
            if desk.task().id != task.id {
                return Ok(None);
            }
            desk.task_mut().suite_checked_at_edits = Some(task.edits);
            let command = text::quoted(&call.machine.scrub(command));
            match verdict {
                Verdict::Red => None,
                Verdict::Green => Some(format!(
                    "{command} passes already, so it pins nothing. Make a test fail until their part is right"
                )),
                Verdict::Unknown(why) => {
                    desk.save()?;
                    return Ok(call
                        .host
                        .tell_user(&format!("spar: it is unknown whether the tests fail, as {command} {why}.")));
                }
            }
        }
        _ => None,
    };
    desk.task_mut().handover_blocked = objection.is_some();
    desk.save()?;
    Ok(objection.map(|objection| {
        let level = task.level;
        call.host.send_back(&format!(
            "spar: at {level} the user takes over from here, but {objection}. See `spar guide handing-work-back`."
        ))
    }))
}
