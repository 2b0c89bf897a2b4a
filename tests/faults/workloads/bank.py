"""Transfers in interactive DQL transactions keep the total, in every snapshot."""

from collections.abc import Iterator
from random import Random
from typing import Any

from tests.faults.history import READ, Anomaly, NotDone, Outcome
from tests.faults.session import Session
from tests.faults.workloads.base import Workload, scattered

_PREDICATES = tuple(f"balance{number}" for number in range(3))
_ACCOUNTS = {scattered(number): _PREDICATES[number % 3] for number in range(12)}
_OPENING_BALANCE = 100
_QUERY = "{{ q(func: uid({})) {{ uid " + " ".join(_PREDICATES) + " }} }}"


def _balances(data: Any) -> dict[str, int]:
    rows = [(row["uid"], row.get(_ACCOUNTS[row["uid"]])) for row in data["q"]]
    return {account: balance for account, balance in rows if balance is not None}


def _set_balance(account: str, balance: int) -> str:
    return f'{{ set {{ <{account}> <{_ACCOUNTS[account]}> "{balance}" . }} }}'


def _commit_outcome(session: Session, transaction: int) -> Outcome:
    try:
        session.commit(transaction)
    except NotDone as error:
        return error.outcome
    return Outcome.DONE


class Bank(Workload):
    name = "bank"
    contended = True

    def set_up(self, session: Session) -> None:
        session.alter("".join(f"{predicate}: int .\n" for predicate in _PREDICATES))
        for account in _ACCOUNTS:
            session.mutate(_set_balance(account, _OPENING_BALANCE))

    def write(self, session: Session, random: Random) -> None:
        """The debit and the credit are separate requests, so a failover can come between them."""
        payer, payee = random.sample(list(_ACCOUNTS), 2)
        second = session.elsewhere() if random.random() < 0.2 else session
        committing = None
        with self.history.record("transfer", (payer, payee)) as transfer:
            transaction, data = session.begin(_QUERY.format(f"{payer}, {payee}"))
            balances = _balances(data)
            amount = min(balances.get(payer, 0), random.randint(1, 20))
            session.stage(transaction, _set_balance(payer, balances.get(payer, 0) - amount))
            second.stage(transaction, _set_balance(payee, balances.get(payee, 0) + amount))
            committing = transaction
            session.commit(transaction)
        if committing and (not transfer.done or random.random() < 0.2):
            transfer.result = _commit_outcome(second, committing)

    def read(self, session: Session, random: Random) -> None:
        with self.history.record(READ) as read:
            read.result = _balances(session.query(_QUERY.format(", ".join(_ACCOUNTS))))

    def check(self) -> Iterator[Anomaly]:
        for read in self.history.reads():
            if read.result.keys() != _ACCOUNTS.keys():
                yield Anomaly("lost", f"{read} missed accounts: {read.result}")
            elif (total := sum(read.result.values())) != _OPENING_BALANCE * len(_ACCOUNTS):
                yield Anomaly("wrong total", f"{read} saw {total}: {read.result}")
        for transfer in self.history.writes():
            if {transfer.outcome, transfer.result} == {Outcome.DONE, Outcome.CONFLICT}:
                yield Anomaly("two outcomes", f"{transfer}, and {transfer.result} when repeated")
