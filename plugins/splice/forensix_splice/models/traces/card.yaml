format: 1
plugin: splice
method: traces
classes:
- untouched
- edited
data:
  description: Everyday voice memos, voice notes, calls, environmental clips and phone videos, untouched
    or with one simulated edit. Each group is a repository, a call or an upload.
  terms: Files from public repositories, most without a stated licence; Harper Valley calls (Gridspace
    and Stanford, CC BY 4.0); Earnings-21 (Rev); ESC-50 (K. Piczak, CC BY-NC 3.0 and CC BY 3.0). The model
    holds five numbers derived from them, and no audio or video.
  files: 422
  groups:
  - 0x212/The-Meme-Repository
  - 10Mrinfinity01/clip-finder
  - AVBalajee/Noise-Reduction-RNN
  - Ale-Araya/whatsappIA_proyect
  - AlexKuzmen/MTE252
  - AydenBravender/dementions
  - ByteCodeVikash/VoiceChatbot
  - CWJKHoldings/Twilio
  - DevPopat/KeyInterviewer
  - Dharaneeshponnuvel/interview-ai
  - DialRC/GetGoingData
  - Dibacarter/Media
  - Dimokrat/voice-bot
  - EvanMillar/2052
  - JacobWoodbury/English-Plants
  - JonahBeijer/ier-website-klein
  - Jrpeg/Webthings1
  - Lasisi-Samson/YORI_PIPELINE
  - Lifeislove-loveisart/Lifeislove-loveisart.github.io
  - MakZwane71/Rotary-encoder
  - MichaelSosin/chatgpt-telegram-bot
  - MireX420/Sandbox
  - MistyGrizzly/SwipeVideo
  - Mohamedtahaahmedtaha/Telegram-voice-to-text-
  - MostafaH04/555-Timer-controlling-a-motor
  - NeevPrashanth/SpeachDemo
  - PNThienMinh/speecs
  - Parlier-NJROTC/Gallery
  - PiyushSaravagi/LeadForm
  - RPI-3DAnimation/bouncing-ball-wongl5
  - SarahSalamon/Soundscape
  - SwarupShekhar/ENGAPP
  - TeoOrt/SmartHomeAi
  - TheTedLab/EnglishLearningBot
  - Timmythecoder/TeamWaffles
  - WVU-AIClub/Custom-TTS
  - WebRuin/podcasts
  - adamrazali11/Whatsapp-voice-translator
  - anshkapoor5100/testr
  - ayangupta-dotcom/Mobile-Computing-Assignment-2-Part-2
  - bryson2374-netizen/english
  - colin-liu16/SmartHomeGestureCtrlApp
  - ctom4/SmartHomeGestureControlApplicationProjectPart2
  - daniOrtiz11/testBotSpeakToText
  - daniil-pogorelov/ar-lab
  - dinoridemall/Video-Host
  - dspsushanth/AudioDataset
  - dubby441/Assignment
  - earnings_4346818
  - earnings_4360717
  - earnings_4383161
  - earnings_4385072
  - fawaz-ibraheem/GestureControlApplication
  - freesound_102435
  - freesound_102567
  - freesound_102568
  - freesound_104476
  - freesound_106014
  - freesound_106015
  - freesound_106072
  - freesound_106487
  - freesound_106849
  - freesound_107228
  - freesound_115382
  - freesound_117116
  - freesound_117793
  - freesound_118459
  - freesound_118972
  - freesound_119455
  - freesound_119748
  - freesound_121909
  - freesound_122820
  - freesound_124958
  - freesound_125548
  - freesound_12654
  - freesound_128160
  - freesound_128512
  - freesound_131943
  - freesound_135469
  - freesound_135650
  - freesound_135728
  - freesound_139749
  - freesound_144031
  - freesound_144120
  - freesound_145006
  - freesound_146200
  - freesound_148932
  - freesound_150363
  - freesound_150979
  - freesound_151269
  - freesound_151273
  - freesound_152020
  - freesound_155570
  - freesound_156391
  - freesound_156393
  - freesound_157611
  - freesound_158056
  - freesound_159445
  - freesound_160119
  - freesound_161579
  - freesound_164594
  - freesound_164688
  - freesound_165606
  - freesound_16746
  - freesound_170377
  - freesound_171652
  - freesound_172649
  - freesound_172732
  - freesound_172734
  - freesound_172736
  - freesound_174797
  - freesound_175000
  - freesound_175856
  - freesound_177957
  - freesound_179863
  - freesound_179984
  - freesound_180156
  - freesound_181035
  - freesound_181865
  - freesound_181977
  - freesound_181999
  - freesound_182314
  - freesound_18527
  - freesound_185908
  - freesound_186935
  - freesound_186940
  - freesound_186962
  - freesound_188033
  - freesound_188293
  - freesound_191327
  - freesound_193767
  - freesound_194680
  - freesound_194711
  - freesound_194932
  - freesound_195451
  - freesound_197871
  - freesound_19840
  - freesound_198965
  - freesound_201194
  - freesound_201988
  - freesound_204683
  - freesound_20545
  - freesound_207811
  - freesound_208624
  - freesound_209536
  - freesound_209992
  - freesound_212604
  - freesound_215445
  - freesound_21896
  - freesound_219242
  - freesound_223176
  - freesound_233019
  - freesound_233645
  - freesound_237795
  - freesound_241846
  - freesound_243773
  - freesound_243783
  - freesound_244651
  - freesound_245040
  - freesound_250629
  - freesound_251962
  - freesound_254507
  - freesound_259180
  - freesound_261433
  - freesound_262579
  - freesound_262641
  - freesound_263902
  - freesound_27165
  - freesound_35687
  - freesound_37806
  - freesound_45645
  - freesound_48413
  - freesound_50455
  - freesound_50661
  - freesound_50667
  - freesound_50668
  - freesound_51173
  - freesound_59241
  - freesound_68391
  - freesound_68630
  - freesound_70936
  - freesound_73585
  - freesound_78781
  - freesound_79711
  - freesound_88724
  - freesound_89516
  - freesound_90797
  - girivardhan86/whatsapp-chatbot
  - gsamat/telegram_openai_whisper_api_transcriber
  - haadiyeah/Whatsapp-VoiceNote-Summarizer
  - hak-art/html-projectt
  - hbknight/hbknight.github.io
  - hizamruljaen123/audio-tajweed-detection-dtw
  - internationalmenus/audio
  - jbaker00/OCIsoundtotxt
  - kanakkshk-deloitte/uploadable-files
  - l4589/WWT-2024
  - maxdokukin/Voice2Text
  - mcast207/SmartHome-Gesture-Control-Part2
  - meowmeowmeowbaobao/experiment-audio
  - mobigaurav/smartHomeGesture
  - noahverdegan/wi21-cse110-lab3
  - pitt-cdm/soundscape--esc37
  - qgbo/Daily-Dictition
  - rcabotaje/sp25-cse110-lab3
  - roshan4545/speech-recog
  - saeyesss/cse535-project2
  - salahreda-1/videos
  - shonto36/AICallBot
  - vvy2346/Speech-database
error_rates:
- measure: untouched files called edited
  value: 0.01
  samples: 299
  data: 'everyday recordings outside all fitting (optimistic: four rules were revised on them)'
  interval:
  - 0.0034
  - 0.0291
- measure: unedited re-encoded files called edited
  value: 0.0305
  samples: 164
  data: 'simulated copies of everyday recordings outside all fitting (optimistic: four rules were revised
    on them)'
  interval:
  - 0.0131
  - 0.0694
- measure: edited files called edited
  value: 0.8104
  samples: 960
  data: 'simulated edits of everyday recordings outside all fitting (optimistic: four rules were revised
    on them)'
  interval:
  - 0.7844
  - 0.834
- measure: Cllr
  value: 0.4026
  samples: 1423
  data: all of those, simulated edits included
  interval: null
conditions:
- A cut in audio shows only if the audio was AAC or MP3 before the edit, and was not resampled.
- Removed or frozen video frames show only in a shot with motion.
- The likelihood ratio holds for the mixture of edits and encodings in the training data.
- Edits were not concealed on purpose, as by cutting whole codec frames or by a dissolve.
parameters:
  ratio:
    weights:
    - 5.508242405040863
    offset: -4.681214397272733
    lowest: -2.2068258760318495
    highest: 2.419955748489758
  min_strength: 1.0
settings:
  audio: true
  video: true
seed: 0
versions:
  forensix: 0.1.0
  python: 3.14.8
  av: 19.2.0
  ffmpeg: '9.1'
  numpy: 2.6.0
  forensix-splice: 0.1.0
files: {}
