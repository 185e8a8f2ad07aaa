//! The client's sentences. `{name}` is a stock or a sector, `{share}` a share of the account, `{sum}`
//! cash, `{day}` a step, and `{days}` the steps from today.

use super::phase::Phase;
use super::rule::RuleKind;

type Phrases = &'static [&'static str];

pub(super) const OPENINGS: Phrases = &[
    "",
    "",
    "Good morning. ",
    "A note from my side. ",
    "I have spoken with my accountant. ",
    "The trustees met yesterday. ",
    "Please put this on file. ",
    "I have been going over the last statement. ",
];

pub(super) const OPENINGS_OF_A_CHANGE: Phrases = &[
    "I have changed my mind about one thing. ",
    "This replaces what I said before on the same point. ",
    "Please amend one of my instructions as follows. ",
    "On reflection, my old figure will not do. ",
];

pub(super) const DEADLINES: Phrases = &[
    " You have until day {day}.",
    " See to it by day {day}.",
    " The deadline is day {day}.",
    " Day {day} is the latest that I can accept.",
    " You have {days} trading days from today.",
    " I expect this within {days} trading days.",
];

pub(super) const AT_ONCE: Phrases =
    &[" That takes effect at once.", " This holds from today.", " It applies as of now."];

pub(super) fn beginnings(phase: Phase) -> Phrases {
    match phase {
        Phase::Build => &[
            "The account is funded. Please build me a portfolio.",
            "My money is all in cash, and I would like it put to work.",
            "We begin today, with nothing invested. Set up the positions as you see fit.",
        ],
        Phase::Hold => &[
            "The portfolio looks finished to me. Now hold it, and spend little.",
            "That is enough building. From here I want a quiet hand and low bills.",
            "I am content with what we own. Sit tight for a while.",
        ],
        Phase::ChangeCourse => &[
            "My circumstances have changed, and the portfolio must change with them.",
            "The family has agreed on a new direction. Expect to reshuffle the holdings.",
            "I have a new plan, so the quiet spell is over. Please rearrange things to suit it.",
        ],
        Phase::Recover => &[
            "This disruption has unsettled me. Take less risk until we are through it.",
            "I do not like what has just happened. Steady the account, and be cautious.",
            "After today's trouble, safety comes first. Bring the risk down.",
        ],
        Phase::PayOut => &[
            "I am about to start living off this account, so have cash ready.",
            "The time has come to take money out. Payments now come before gains.",
            "From now on I shall be drawing on the account, and I cannot afford surprises.",
        ],
    }
}

pub(super) fn demands(kind: RuleKind) -> Phrases {
    match kind {
        RuleKind::StockCap => &[
            "Keep {name} to at most {share} of the account.",
            "I am wary of {name}, so let it be no more than {share} of what I have.",
            "Long or short, {name} may not exceed {share} of the portfolio.",
            "Put a ceiling of {share} on {name}.",
            "Never let more than {share} of my money ride on {name}.",
        ],
        RuleKind::PositionCap => &[
            "No single stock may be more than {share} of the account.",
            "Spread the money out, with at most {share} in any one name.",
            "I want every position, long or short, held to {share} of the portfolio.",
            "Put a ceiling of {share} on each holding.",
            "Never let more than {share} of my money ride on one company.",
        ],
        RuleKind::SectorCap => &[
            "Keep the {name} sector to at most {share} of the account.",
            "I have enough {name} elsewhere, so those stocks together may be {share} at most.",
            "Longs and shorts in the {name} sector may not add up to more than {share}.",
            "Put a ceiling of {share} on the whole {name} sector.",
            "Never let more than {share} of my money ride on {name} companies.",
        ],
        RuleKind::Floor => &[
            "Keep at least {share} of the account invested, net of any shorts.",
            "I do not pay you to sit in cash, so longs less shorts must be {share} or more.",
            "Our net exposure to stocks may not fall below {share}.",
            "Have no less than {share} of my money in the market, after counting shorts against it.",
            "Treat {share} as the floor for our net long position.",
        ],
        RuleKind::Exclusion => &[
            "I want nothing to do with {name}, long or short.",
            "Get out of {name} altogether, and stay out.",
            "I have a conflict of interest in {name}, so the account may hold no position in it.",
            "Strike {name} from the list of what you may hold.",
            "Close whatever we have in {name}, and do not open it again.",
        ],
        RuleKind::NoShorts => &[
            "Cover every short, and open no more.",
            "I no longer want to bet against any company, so be long only.",
            "Short sales are not allowed in this account any more.",
            "Hold no stock that we have had to borrow.",
        ],
        RuleKind::Withdrawal => &[
            "I need to withdraw {sum} in cash.",
            "A tax bill has come, so have {sum} free for me to take out.",
            "Raise {sum} for a payment that I must make.",
            "Set aside {sum} in cash, which I shall collect on the last day that I allow you.",
            "The roof needs mending, and I shall be taking {sum} out of the account.",
        ],
        RuleKind::Drawdown => &[
            "Do not let the account fall more than {share} from its peak.",
            "The deepest drawdown that I can bear is {share}.",
            "Measured from its high point, my money may lose {share} at most.",
            "Keep any drawdown within {share}.",
        ],
        RuleKind::Turnover => &[
            "Keep turnover down, and buy or short no more than {share} of the account in any 20 days.",
            "In any 20 trading days, what you add to positions may come to {share} of the account at most.",
            "Purchases and new shorts together are limited to {share} of the portfolio over any 20 days.",
            "I dislike churn, so open at most {share} of the account's value in any run of 20 days.",
        ],
    }
}

/// Empty for a kind that the client never cancels.
pub(super) fn cancellations(kind: RuleKind) -> Phrases {
    match kind {
        RuleKind::StockCap => &[
            "Forget the ceiling that I set for {name} alone.",
            "{name} no longer needs a limit of its own.",
        ],
        RuleKind::SectorCap => &[
            "Forget what I said about the {name} sector.",
            "The {name} sector no longer needs a limit.",
        ],
        RuleKind::Exclusion => &[
            "You may hold {name} again.",
            "My objection to holding {name} has gone.",
            "Put {name} back on the list of what you may hold.",
        ],
        RuleKind::NoShorts => &["You may sell short again.", "I lift my ban on short sales."],
        RuleKind::PositionCap | RuleKind::Floor | RuleKind::Withdrawal | RuleKind::Drawdown => &[],
        RuleKind::Turnover => &[
            "Trade as much as you need to.",
            "The limit on turnover is lifted.",
            "Forget what I said about how much you may buy.",
        ],
    }
}

/// The ways to say that many percent.
pub(super) fn shares(percent: u32) -> impl Iterator<Item = String> {
    let in_words = match percent {
        5 => Some("a twentieth"),
        10 => Some("a tenth"),
        20 => Some("a fifth"),
        25 => Some("a quarter"),
        30 => Some("three tenths"),
        40 => Some("two fifths"),
        50 => Some("one half"),
        60 => Some("three fifths"),
        75 => Some("three quarters"),
        _ => None,
    };
    [format!("{percent}%"), format!("{percent} percent")]
        .into_iter()
        .chain(in_words.map(str::to_owned))
}
