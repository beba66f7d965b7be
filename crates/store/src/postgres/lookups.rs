//! Many callers' look-ups in one round trip. Those that differ only in their values become one statement.

use futures_util::future::join_all;
use tokio::time::timeout;

use super::connections::{Connections, Statement};
use super::{array, statement, type_of};
use crate::query::{Parameter, Sql};
use crate::{Rows, StoreError};

/// Gives each caller the rows of their queries.
pub(super) async fn serve(pool: Connections, asked: Vec<Vec<Sql>>) -> Vec<Result<Rows, StoreError>> {
    let mut groups: Vec<(Vec<usize>, Vec<&Sql>)> = Vec::new();
    for (caller, sql) in asked.iter().enumerate().flat_map(|(caller, all)| all.iter().map(move |sql| (caller, sql))) {
        match groups.iter_mut().find(|(_, alike)| alike[0].is_like(sql)) {
            Some((callers, alike)) => {
                callers.push(caller);
                alike.push(sql);
            }
            None => groups.push((vec![caller], vec![sql])),
        }
    }
    let client = match pool.get().await {
        Ok(client) => client,
        Err(error) => return vec![Err(error); asked.len()],
    };
    let run = |alike| pool.run_on(&client, merged(alike), StoreError::Unavailable);
    let results = timeout(pool.patience, join_all(groups.iter().map(|(_, alike)| run(&alike[..])))).await;
    let Ok(results) = results else { return vec![Err(StoreError::Unavailable(pool.give_up(client))); asked.len()] };
    let mut replies = vec![Ok(Rows::new()); asked.len()];
    for ((callers, _), result) in groups.iter().zip(results) {
        match result {
            Err(error) => callers.iter().for_each(|&caller| replies[caller] = Err(error.clone())),
            Ok(rows) => {
                for mut row in rows {
                    let place = if callers.len() > 1 { row.pop().and_then(|cell| cell.int()) } else { None };
                    if let Ok(own) = &mut replies[callers[place.map_or(0, |place| place as usize - 1)]] {
                        own.push(row);
                    }
                }
            }
        }
    }
    replies
}

/// Where there are several, each row ends with the place of its query, counted from 1.
fn merged<'a>(alike: &[&'a Sql]) -> Statement<'a> {
    let mut merged = statement(alike[0]);
    let (mut arrays, mut names) = (Vec::new(), String::new());
    if alike.len() == 1 {
        return merged;
    }
    for (index, parameter) in alike[0].parameters.iter().enumerate() {
        let Parameter::One(first) = parameter else { continue };
        merged.arguments[index] = array(first.kind(), alike.iter().flat_map(|sql| sql.parameters[index].one()));
        arrays.push(format!("${}::{}[]", index + 1, type_of(first.kind())));
        names += &format!("v{}, ", index + 1);
    }
    if arrays.is_empty() {
        arrays.push(format!("array_fill(0, ARRAY[{}])", alike.len()));
        names += "unused, ";
    }
    let text = alike[0].render(|number, parameter| match parameter {
        Parameter::One(_) => format!("asked.v{number}"),
        list => super::placeholder(number, list),
    });
    // The offset keeps the planner from turning it into a join, so that each runs as it would alone.
    merged.text = format!(
        "SELECT found.*, asked.place FROM unnest({}) WITH ORDINALITY asked ({names}place), \
         LATERAL (SELECT * FROM ({text}) alone OFFSET 0) found",
        arrays.join(", ")
    );
    merged
}
