//! Which commands a service account may give on a person's behalf. One that is not listed here is refused.

use std::any::TypeId;

use super::{Answer, CancelRequest, ClaimTask, CompleteTask, Decide, Intervene, ReleaseTask, Submit, TakeBack};
use crate::access::Mandate;
use crate::{Code, Command, Decided, Need, Stop, Tx};

fn mandate_for(command: TypeId) -> Option<Mandate> {
    let submitting = [TypeId::of::<Submit>(), TypeId::of::<CancelRequest>(), TypeId::of::<Answer>()];
    let deciding = [
        TypeId::of::<Decide>(),
        TypeId::of::<Intervene>(),
        TypeId::of::<TakeBack>(),
        TypeId::of::<ClaimTask>(),
        TypeId::of::<ReleaseTask>(),
        TypeId::of::<CompleteTask>(),
    ];
    submitting.contains(&command).then_some(Mandate::Submit).or(deciding.contains(&command).then_some(Mandate::Decide))
}

impl Tx<'_> {
    /// Decides a command, within the mandate of the service account that gives it, if one does.
    /// Requests and the processes that wait for them then follow each other, which is no part of that mandate.
    pub fn run<C: Command>(&mut self, command: &C) -> Decided<C::Reply> {
        if !C::WRITES {
            self.access.only_read();
            return command.decide(self);
        }
        match (self.run_writing(command), self.presumed_new) {
            // No commit would show that the guess was wrong.
            (Err(Stop::Fail(_) | Stop::Refuse(_)), Some(key)) => Err(Need::Claims(vec![key]).into()),
            (outcome, _) => outcome,
        }
    }

    fn run_writing<C: Command>(&mut self, command: &C) -> Decided<C::Reply> {
        self.access.require_writer()?;
        let outcome = if self.access.agent().is_some() { self.run_on_behalf(command) } else { command.decide(self) };
        if outcome.is_ok() {
            self.require_undisturbed()?;
        }
        if matches!(outcome, Ok(_) | Err(Stop::Refuse(_))) && !self.backlog.is_empty() {
            let given = self.access;
            self.access = given.in_person();
            self.follow_requests()?;
            self.access = given;
        }
        outcome
    }

    fn run_on_behalf<C: Command>(&mut self, command: &C) -> Decided<C::Reply> {
        let needed = mandate_for(TypeId::of::<C>()).ok_or_else(Mandate::refusal)?;
        if self.access.mandate() != Some(needed) {
            let cause = format!("doing this on another's behalf needs the role {}", needed.role());
            return Err(Code::NotPermitted.because(cause).into());
        }
        let outcome = command.decide(self);
        // Which documents a command concerns is known only once it has run. Failing here rolls it back.
        if !matches!(outcome, Err(Stop::Need(_))) {
            self.within_mandate(needed)?;
        }
        outcome
    }

    fn within_mandate(&self, mandate: Mandate) -> Decided<()> {
        let of_documents: Vec<_> = self.touched().filter(|root| root.document.is_some()).collect();
        let covered = match of_documents.as_slice() {
            [] => self.changed().all(|(_, root)| self.access.mandate_covers(root)),
            roots => roots.iter().all(|root| self.access.mandate_covers(root)),
        };
        if !covered {
            let cause = format!("this is outside the scope of the account's role {}", mandate.role());
            return Err(Code::NotPermitted.because(cause).into());
        }
        let mut documents = of_documents.iter().flat_map(|root| &root.document);
        let made_it = self.access.agent().is_some_and(|account| documents.any(|it| it.is_maker(&account.id)));
        if mandate == Mandate::Decide && made_it {
            let cause = "an account that submitted a document may not decide it on anybody's behalf";
            return Err(Code::MakerCannotApprove.because(cause).into());
        }
        Ok(())
    }
}
