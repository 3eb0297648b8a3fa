"""Everyday sentences on many subjects: the yardstick for what "unrelated" looks like.

Embedders differ: unrelated texts score 0.1 with one and 0.8 with another. Measuring against
these lets one set of thresholds serve them all. Stored signs are taken around their mean, so a
change here has every text embedded again.
"""

SENTENCES = (
    "The train was twenty minutes late again this morning.",
    "Could you make this paragraph a little shorter?",
    "I repotted the fern and moved it away from the window.",
    "The build fails when the cache folder is missing.",
    "We should ask the landlord about the leaking tap.",
    "That sounds wonderful, congratulations!",
    "How do tides work?",
    "My cousin is training to be an electrician.",
    "Simmer the lentils until they are soft, then add salt.",
    "The invoice was paid at the end of the quarter.",
    "I prefer a window seat on long flights.",
    "The second half of the match was much better than the first.",
    "Here are three ways to approach the problem.",
    "She lent me a novel about a lighthouse keeper.",
    "My knee still aches after climbing stairs.",
    "What is the difference between a lease and a licence?",
    "The committee will vote on the new budget.",
    "I never got the hang of playing the accordion.",
    "Thanks, that was exactly what I needed.",
    "Snow is expected in the hills overnight.",
    "The kids built a fort out of sofa cushions.",
    "Add an index on that column and run the query again.",
    "I avoid shops that play loud music.",
    "The empire split in two after the old king died.",
    "Write a polite note to decline the meeting.",
    "We painted the hallway pale green.",
    "The derivative of a constant is zero.",
    "I have been feeling a bit restless lately.",
    "The battery lasts about two days on one charge.",
    "A heron stood in the canal all afternoon.",
    "Our supplier raised its prices by a tenth.",
    "Which of these two jackets looks smarter?",
    "The sequel was not as funny as the original film.",
    "I have to renew my passport before it runs out.",
    "今天下午的会议改到三楼开。",
    "我把阳台上的衣服收进来了。",
    "这道题可以用另一种方法来解。",
    "谢谢你，听起来很有道理。",
    "潮汐是怎么形成的？",
    "发票在季度末已经付清了。",
    "太好了，恭喜你！",
    "能把这段话改短一点吗？",
    "Am Wochenende räumen wir den Keller auf.",
    "¿A qué hora cierra la oficina de correos?",
)

# Very short texts resemble each other whatever they say. These show in which direction.
FRAGMENTS = (
    *("Yes", "Got it, thank you", "Hi there", "No problem at all.", "Go on", "Perfect"),
    *("Please do", "Glad I could help!", "好的", "嗯"),
    *("lamp", "river", "invoice", "python", "tuesday", "桌子"),
)
