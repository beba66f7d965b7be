//! Pages of decisions and corrections. Their rows only point to events, which are read from the audit chain.

use std::fmt;
use std::str::FromStr;

use futures_util::future::try_join_all;
use paraf_expr::{Name, Time};
use paraf_kernel::access::{Access, Caller};
use paraf_kernel::approval::RequestView;
use paraf_kernel::audit::Audited;
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::{ActRow, RequestRow};
use paraf_store::{Condition, Order, Query};

use super::documents::listed;
use super::{DocumentFilter, Page, Paging};
use crate::{Comment, Engine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acts {
    /// Those that were recorded and those that were refused.
    Decisions,
    Recorded,
    Refused,
    Corrections,
}

#[derive(Clone, Debug)]
pub struct ActFilter {
    pub acts: Acts,
    /// For decisions other than refused ones it defaults to the caller, unless `on_behalf_of` is given.
    pub actor: Option<Name>,
    pub on_behalf_of: Option<Name>,
    pub from: Option<Time>,
    pub before: Option<Time>,
    pub document: DocumentFilter,
}

pub struct Act {
    pub at: Time,
    pub event: Audited,
    pub comment: Option<Comment>,
    pub request: RequestView,
}

/// An event's time, its root, and its place in that root's chain.
#[derive(Clone, Copy, Debug)]
pub struct ActCursor([i64; 4]);

impl Engine {
    /// On the requests that the caller may list, newest first.
    pub async fn acts(
        &self,
        caller: &Caller,
        filter: ActFilter,
        paging: Paging<ActCursor>,
    ) -> Result<Page<Act, ActCursor>, Error> {
        let query = self.with_access(caller, move |access| filter.query(access)).await?;
        let query = query.and_some(paging.after.map(|last| Condition::act_before(last.0)));
        let query = query.order_by(Order::literal("at DESC, root DESC, seq DESC, place DESC"));
        let mut rows = self.0.store.select(query.take(paging.wanted())).await?;
        let next = paging
            .cut(&mut rows, |row| ActCursor([row.at.millis(), row.root.0, row.seq.cast_signed(), row.place.into()]));
        let views = self.views(caller, rows.iter().map(|row| row.root.with(row.request)).collect()).await?;
        let seen = rows.iter().filter_map(|row| Some((row, views.get(&row.root.with(row.request))?.clone())));
        let reads: Vec<_> =
            seen.map(|(row, request)| self.act(row.root, row.seq, row.place as usize, request)).collect();
        Ok(Page { items: try_join_all(reads).await?, next })
    }

    async fn act(&self, root: RootId, seq: u64, place: usize, request: RequestView) -> Result<Act, Error> {
        let found = self.trail(root, seq - 1, 1).await?.pop().and_then(|found| {
            let (audited, comment) = found.entry.events.into_iter().zip(found.comments).nth(place)?;
            (audited.request == Some(request.id)).then_some(Act {
                at: found.entry.at,
                event: audited,
                comment,
                request,
            })
        });
        found.ok_or_else(|| Code::Internal.because("a listed event is not in its chain; run 'paraf audit verify'"))
    }
}

impl ActFilter {
    fn query(&self, access: &Access<'_>) -> Result<Query<ActRow>, Error> {
        let kind = match self.acts {
            Acts::Decisions => ActRow::kind().is(ActRow::CORRECTION).negated(),
            Acts::Recorded => ActRow::kind().is(ActRow::DECISION),
            Acts::Refused => ActRow::kind().is(ActRow::REFUSAL),
            Acts::Corrections => ActRow::kind().is(ActRow::CORRECTION),
        };
        let actor = self.actor.clone().map(|actor| ActRow::actor().is(actor));
        let holder = self.on_behalf_of.clone().map(|holder| ActRow::holder().is(holder));
        let rare = matches!(self.acts, Acts::Refused | Acts::Corrections);
        let rare = rare.then(|| Condition::literal("kind <> 'decision'").and(kind.clone()));
        let indexed = match holder.or(rare).or(actor.clone()) {
            Some(indexed) => indexed,
            None => ActRow::actor().is(access.signed_in()?.id.clone()),
        };
        let of_request = Condition::has::<RequestRow>("requests.n = acts.request", listed(access, &self.document)?);
        Ok(Query::of(indexed)
            .and_some(self.from.map(|from| ActRow::at().at_least(from)))
            .and_some(self.before.map(|before| ActRow::at().below(before)))
            .and(actor.into_iter().fold(kind, Condition::and).unindexed())
            .and(of_request))
    }
}

impl fmt::Display for ActCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.map(|part| part.to_string()).join("."))
    }
}

impl FromStr for ActCursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts: Option<Vec<i64>> = text.split('.').map(|part| part.parse().ok()).collect();
        let cursor = parts.and_then(|parts| parts.try_into().ok()).map(Self);
        cursor.ok_or_else(|| Code::InvalidRequest.because("that is not a cursor of this list"))
    }
}
