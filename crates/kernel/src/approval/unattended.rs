//! The cap on approvals with no human decision. Each allowance is a root, so that no two requests can both take the
//! last of it.

use jiff::civil::Date;
use paraf_expr::{Name, exact_sum};
use paraf_model::approval::{Cap, Period, event};
use paraf_model::{Graph, Node};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::route::{branch, is_approval};
use crate::audit::AuditEvent;
use crate::{Claim, ClaimKey, Code, Decided, Error, Id, RootId, Tx, decode, encode};

/// How much of an allowance has been used in the period that began on `since`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub since: Date,
    pub count: u32,
    pub sum: Decimal,
}

impl Tx<'_> {
    /// Counts a request against its definition's cap, if it fits. One whose key or amount cannot be worked out does not.
    pub(super) fn draw_on_allowance(&mut self, id: Id) -> Decided<bool> {
        let request = self.request(id)?.1;
        let Some(cap) = &self.approval(request.submission.definition)?.1.cap else { return Ok(true) };
        let (facts, tenant) = (self.rule_facts(id.root, request)?, self.root(id.root).tenant.clone());
        let key = cap.key.as_ref().map_or(Ok(Vec::new()), |key| key.evaluate(&facts).and_then(super::ids));
        let amount = cap.sum.as_ref().map_or(Ok(Decimal::ZERO), |(_, currency)| facts.amount_in(currency));
        let (Ok(key), Ok(amount)) = (key, amount) else { return Ok(false) };
        let named = ["allowance", &tenant, &request.submission.definition_code];
        let key = ClaimKey::of(&named.into_iter().chain(key.iter().map(Name::as_str)).collect::<Vec<_>>());

        let known: Option<RootId> = self.claimed(key)?.map(decode).transpose()?;
        let used = known.map(|root| self.find(root)).transpose()?.flatten().and_then(|root| root.usage.as_deref());
        let since = start_of(cap.period, self.zone.to_datetime(self.now.timestamp()).date());
        let Some(usage) = after_one_more(used.filter(|used| used.since >= since), since, amount, cap) else {
            return Ok(false);
        };
        let root = known.unwrap_or_else(|| {
            let root = self.new_id();
            self.create(root, tenant.clone());
            self.claim(Claim { key, tenant, value: encode(&root), expires: None });
            root
        });
        self.audit(root, None, AuditEvent::AllowanceUsed { by: id, usage });
        Ok(true)
    }
}

fn after_one_more(used: Option<&Usage>, since: Date, amount: Decimal, cap: &Cap) -> Option<Usage> {
    let (count, sum) = used.map_or((0, Decimal::ZERO), |used| (used.count, used.sum));
    // A converted amount can have more decimals than a sum has room for. Rounding up errs on the side of review.
    let amount = amount.round_dp_with_strategy(8, rust_decimal::RoundingStrategy::AwayFromZero);
    let usage = Usage { since, count: count.checked_add(1)?, sum: exact_sum(sum, amount).ok()? };
    let fits =
        cap.count.is_none_or(|most| usage.count <= most) && cap.sum.as_ref().is_none_or(|(most, _)| usage.sum <= *most);
    fits.then_some(usage)
}

fn start_of(period: Period, day: Date) -> Date {
    match period {
        Period::Day => day,
        Period::Week => day.saturating_sub(jiff::Span::new().days(day.weekday().to_monday_zero_offset())),
        Period::Month => day.first_of_month(),
        Period::Year => day.first_of_year(),
    }
}

/// The first approval step among those that were passed over, with the parallel step that it lies in.
pub(super) fn review(graph: &Graph, passed: &[&Node]) -> Result<Vec<Name>, Error> {
    let within =
        |node| [node].into_iter().chain(graph.after(node, event::BRANCH).flat_map(|first| branch(graph, first)));
    let step = passed.iter().copied().flat_map(within).find(|step| is_approval(step));
    let step = step.ok_or_else(|| Code::Internal.because("a capped route has no approval step"))?;
    Ok(step.parent.map(|parallel| graph[parallel].id.clone()).into_iter().chain([step.id.clone()]).collect())
}
