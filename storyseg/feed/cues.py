"""Words by which a clause shows its shape, or shows that it is studio talk and not news. `_` parts a phrase."""

GREETING, REPORTER, REPORTS, REPORTS_IF_LAST, PERSON = (1 << bit for bit in range(5))
OPENER, SUBORDINATOR, SAYING, ADJUNCT, UNFINISHED, AUXILIARY = (1 << bit for bit in range(5, 11))
ANAPHOR, CONJUNCTION, MODIFIER, WHEN, BROADCASTER = (1 << bit for bit in range(11, 16))
STUDIO_TALK = GREETING | REPORTER | REPORTS

CUES = {
    GREETING: """
        hello hi hey goodbye bye thanks thank_you welcome_back welcome_to good_morning good_afternoon good_evening
        good_night stay_with_us stay_tuned coming_up still_to_come still_ahead up_next after_the_break right_back
        you're_watching you're_listening this_podcast this_edition subscribe
        你好 您好 大家好 各位好 早上好 晚上好 早安 晚安 再见 谢谢 观众朋友 听众 各位观众 收看 收听 欢迎来到
        欢迎回来 订阅 点赞 本期 本节目 今天节目 详细报道 请看 来看 一起来 主要内容 节目播送 别走开 来聊聊
    """,
    # A name that follows is a reporter's.
    REPORTER: """
        correspondent correspondents reporter our_editor anchor presenter i'm here's i_spoke_to i_asked i_heard_from
        more_from over_to joined_by told_me told_us check_in checking_in meteorologist
        记者 本台 主播 主持人 我是 连线
    """,
    # And here a name that comes before.
    REPORTS: """
        reporting_from this_report that_report has_more has_the_story has_the_latest has_the_details joins_us joins_me
        joining_us joining_me is_live reports_from reports_now
        为您报道 采访报道 发回
    """,
    REPORTS_IF_LAST: "reports reporting explains",  # or if a full name comes before
    BROADCASTER: "abc bbc cbc cbs cnbc cnn fox itn itv msnbc nbc npr pbs voa",  # with 's, as REPORTER
    PERSON: """
        i me my we our you your i've i'll i'd we're we've we'll you're you've you'll let's
        我 我们 咱们 你 你们 您 大家
    """,
    # A title does without these at its start.
    OPENER: """
        now well and but so also meanwhile however okay ok yes yeah finally today tonight yesterday elsewhere plus then
        另外 此外 同时 与此同时 不过 但是 但 而 那么 那 所以 嗯 呃 今天 今日 昨天 近日 日前 目前 近期 最近 眼下
        当地时间 北京时间 本台消息 连日来 近年来
    """,
    # A clause is whole before these, and one that starts with them is not.
    SUBORDINATOR: """
        after because while although though when where which who whose whom amid despite following including unless
        whereas if whether according_to
        根据 据 随着 为了 由于 因为 如果 虽然 并 并且 以及 其中
    """,
    # A new clause may start after these, and none ends with them.
    SAYING: """
        says say said says_that say_that said_that announced_that confirmed_that reported_that warned_that
        表示 指出 强调 称 说 认为 显示 获悉 了解到 报道 消息 介绍 透露 宣布
    """,
    # These open a phrase that a clause can do without.
    ADJUNCT: "in on at during for with over near across since before until as by against without under",
    WHEN: """
        today tonight yesterday overnight this_morning this_afternoon this_evening this_week this_weekend last_night
        last_week last_month right_now
    """,
    # A clause that starts with these points back.
    ANAPHOR: """
        he she it they this that these those his her its their he's she's it's they're that's what how why there's
        他 她 它 他们 她们 它们 这 这是 这些 这个 这次 这项 这一 此 此次 此举 该 其 本次 双方
    """,
    CONJUNCTION: "after because while although when as but",  # a whole clause may follow
    MODIFIER: "的",
    UNFINISHED: """
        the a an of to its his her their some very more most not no than such
        的 了 和 与 在 是 将 把 被 对 之后 以来
    """,
    AUXILIARY: "is are was were has have had will would could can may might must should does did isn't won't 是",
}
