"""Print the sample corpus. A language model wrote these frames and topics."""

import random

# Each kind of topic has question frames, and each frame three wordings.
KINDS = {
    "skills": (
        """
        How can I learn {}? | What is the best way to learn {}?
        | Where do I begin with {}?;
        Is it hard to learn {}? | How difficult is {} to learn?
        | Is {} difficult to pick up?;
        How long does it take to learn {}? | How much time do I need to pick up {}?
        | How many months does {} take to learn?;
        What are some good books on {}? | Which books should I read about {}?
        | Can you recommend a book about {}?;
        Why should I study {}? | What are the benefits of studying {}?
        | Is {} worth studying?;
        Can I teach myself {}? | Is it possible to learn {} without a teacher?
        | Could I pick up {} on my own?;
        How do I get better at {}? | How can I improve my {}?
        | How do I make progress in {}?;
        Where can I find a course in {}? | Who offers classes in {}?
        | Where is {} taught?;
        Am I too old to start {}? | Is it too late for me to take up {}?
        | Can an adult still start {}?;
        Can I earn a living from {}? | Is there money to be made in {}?
        | Does {} pay well?;
        What should a beginner know about {}? | What are the basics of {}?
        | What comes first when learning {}?;
        How often should I practise {}? | How much practice does {} need?
        | Should I practise {} every day?;
        """,
        """
        chess, Python, Spanish, Japanese, German, drawing, pottery, knitting, photography, algebra,
        statistics, baking, gardening, carpentry, typing, swimming, juggling, sailing, calligraphy,
        accounting, geometry, sewing, welding, singing, public speaking, sign language, web design,
        rock climbing, music theory, creative writing, video editing, machine learning, first aid,
        bird watching, table tennis, ice skating, Italian cooking, map reading, yoga, archery
        """,
    ),
    "places": (
        """
        When should I visit {}? | What is the best time of year to go to {}?
        | Which season is best in {}?;
        Is {} expensive? | Does it cost a lot to stay in {}?
        | How costly is {}?;
        What should I see in {}? | What are the main sights of {}?
        | What is there to do in {}?;
        Is {} safe for tourists? | Can visitors feel safe in {}?
        | How safe is {} for a visitor?;
        How do I get to {}? | What is the easiest way to reach {}?
        | How can I travel to {}?;
        Where should I eat in {}? | Which restaurants in {} are worth a visit?
        | Where is the best food in {}?;
        What is it like to live in {}? | How is daily life in {}?
        | Is {} a good place to live?;
        How do I find a job in {}? | How can I get work in {}?
        | Where can I look for work in {}?;
        How many days do I need in {}? | How long should I stay in {}?
        | How much time should I spend in {}?;
        Do I need a car in {}? | Can I get around {} without driving?
        | Should I rent a car in {}?;
        What is {} known for? | Why is {} famous?
        | What makes {} special?;
        Does it rain a lot in {}? | How wet is the weather in {}?
        | Is {} a rainy place?;
        """,
        """
        Lisbon, Oslo, Kyoto, Nairobi, Lima, Zürich, São Paulo, Toronto, Cairo, Hanoi, Dublin,
        Kraków, Mumbai, Seoul, Vienna, Sydney, Istanbul, Athens, Havana, Helsinki, Bogotá, Prague,
        Cape Town, New York, Mexico City, Buenos Aires, Hong Kong, Iceland, Portugal, Morocco,
        Chile, Nepal, Kenya, Vietnam, Scotland, New Zealand, Costa Rica, Sicily, Alaska, Tasmania
        """,
    ),
    "things": (
        """
        How do I fix my {}? | What can I do to repair my {}?
        | How can my {} be repaired?;
        Which {} should I buy? | What is the best {} to get?
        | Can you recommend a good {}?;
        How do I clean my {}? | What is the right way to wash my {}?
        | How should my {} be cleaned?;
        How much does a new {} cost? | What is the price of a new {}?
        | How expensive is a new {}?;
        Where can I sell my old {}? | Who would buy my used {}?
        | How do I find a buyer for my {}?;
        How long will my {} last? | What is the lifespan of my {}?
        | How many years can I use my {}?;
        Why is my {} so noisy? | What makes my {} so loud?
        | Why does my {} make so much noise?;
        Can I return my {}? | Is it possible to get a refund for my {}?
        | Will the shop take back my {}?;
        How do I recycle my {}? | Where do I dispose of my {}?
        | How do I get rid of my old {}?;
        Is a second-hand {} worth it? | Should I buy a used {}?
        | Is a used {} a good deal?;
        Do I need insurance for my {}? | Should I insure my {}?
        | Is my {} worth insuring?;
        How do I pack my {} for a move? | What is a safe way to transport my {}?
        | How can I move my {} safely?;
        """,
        """
        laptop, bicycle, printer, kettle, toaster, camera, phone, fridge, blender, keyboard, guitar,
        scooter, heater, fan, drill, monitor, radio, piano, oven, projector, dishwasher, freezer,
        router, treadmill, microwave, speaker, turntable, motorbike, washing machine, lawn mower,
        coffee grinder, vacuum cleaner, hair dryer, sewing machine, game console, air conditioner,
        rice cooker, wall clock, office chair, water pump
        """,
    ),
}


def main() -> None:
    rng = random.Random(1)
    rows = [
        "\t".join(side.strip().format(topic.strip()) for side in rng.sample(frame.split("|"), 2))
        for frames, topics in KINDS.values()
        for frame in frames.split(";")[:-1]
        for topic in topics.split(",")
    ]
    rng.shuffle(rows)
    print("source\ttarget", *rows, sep="\n")


if __name__ == "__main__":
    main()
